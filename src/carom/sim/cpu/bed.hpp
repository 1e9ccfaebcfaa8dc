#pragma once

#include "carom/collision/grid.hpp"
#include "carom/sim/cpu/bonds.hpp"
#include "carom/sim/cpu/census.hpp"
#include "carom/sim/cpu/journal.hpp"
#include "carom/sim/cpu/solver.hpp"

namespace carom::engine {

/// The particles that lean on each other. Impacts cannot describe them: there would be no end to those. A solver gives
/// each its chord for the stage instead. A member whose contacts turn out to take no load is left to fly as usual.
class Bed {
public:
    /// What every phase works on.
    struct Context {
        const Stage& stage;
        const ParticlesView& particles;
        Bonds& bonds;
        Journals& journals;
        const Workers& workers;
    };

    /// For a stage in which no particle is bedded or joining.
    void clear() { slots_.clear(); }
    /// Chooses the members, and finds their contacts.
    void find_contacts(const Context& context, const Census& census);
    /// Solves them, logs those that begin and end, and replaces the bonds.
    void solve(const Context& context);

    [[nodiscard]] bool empty() const { return slots_.empty(); }
    /// Whether the solver moves a particle.
    [[nodiscard]] bool carries(std::uint32_t slot) const { return outcome(slot).carried; }
    /// Whether it has a lasting contact with another.
    [[nodiscard]] bool touches(std::uint32_t slot) const { return outcome(slot).touches; }
    /// Of a particle that is carried.
    [[nodiscard]] Flight flight(const Stage& stage, const ParticlesView& particles, std::uint32_t slot) const;

private:
    static constexpr unsigned sub_steps = 8;

    struct Outcome {
        bool carried = false, touches = false;
    };

    /// What a contact is, beside its numbers in the solver. A tile's are in the order of their first bodies.
    struct Link {
        std::uint32_t place;  ///< In the tile's groups, counted in lanes.
        std::uint32_t bond;   ///< Its index among the last step's, if it had one.
        Tag tag;              ///< Its collider. For a pair, none.
    };

    struct Ledger {
        std::vector<Link> links;
        std::uint32_t bonds = 0;  ///< How many it leaves for the next step, and then where they start.
    };

    /// One thread's.
    struct alignas(128) Scratch {
        Buffer<std::uint32_t> found;
        std::vector<std::pair<std::uint32_t, std::uint32_t>> ends;  ///< Two bodies, or one and none.
        std::vector<TaggedNearest> walls;
        std::vector<std::uint64_t> colours_used;  ///< By body. All zero between tiles.
        std::vector<std::uint8_t> tiles_touched;  ///< Likewise, by tile.
    };

    class TileBuilder;

    [[nodiscard]] Outcome outcome(std::uint32_t slot) const {
        return empty() || body_of_[slot] == no_index ? Outcome{} : outcomes_[body_of_[slot]];
    }

    /// The mass with which the solver moves a member.
    [[nodiscard]] double inertia(const ParticlesView& particles, std::uint32_t slot) const {
        return inertias_.empty() ? particles.mass[slot] : inertias_[body_of_[slot]];
    }

    void choose_members(const Context& context);
    void brace_light_members(const Context& context, const Census& census);
    [[nodiscard]] bool joins(const Context& context, std::uint32_t rank, std::uint32_t* scratch) const;
    void judge_links(const Context& context, std::size_t tile);
    void set_scales(const Context& context);
    void report_loads(const Context& context, std::size_t tile) const;
    void log_blows(const Context& context, std::size_t tile) const;
    void end_bonds(const Context& context);
    void write_bonds(const Context& context, std::size_t tile);

    Grid grid_;
    RankLimits everyone_;
    std::vector<Scratch> scratch_;
    Buffer<std::uint32_t> body_of_;     ///< By slot.
    std::vector<std::uint32_t> slots_;  ///< By body.
    Buffer<SolverBody> bodies_;         ///< The members, and then spots of colliders.
    std::uint32_t body_count_ = 0;
    Buffer<double> wall_distances_;
    std::vector<double> inertias_;  ///< By body. None if the masses are alike.
    std::vector<Outcome> outcomes_;
    std::vector<SolverTile> tiles_;
    std::vector<Ledger> ledgers_;
    std::vector<std::uint8_t> bond_used_;  ///< For each of the last step's: whether a contact has carried it on.
    std::vector<BondState> new_bonds_;

    Solver solver_;
};

}  // namespace carom::engine
