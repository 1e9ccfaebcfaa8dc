#pragma once

#include "collision/src/grid.hpp"
#include "sim/src/colliders/query_batch.hpp"
#include "sim/src/contact/stage_ends.hpp"
#include "sim/src/measure/event_buffer.hpp"
#include "sim/src/solver/pairs.hpp"
#include "sim/src/solver/step_statistics.hpp"
#include "sim/src/toi/first_chords.hpp"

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
    void clear() { size_ = 0; }
    /// Chooses the members, and finds their contacts.
    void find_contacts(const Context& context, const Census& census);
    /// Solves them, logs those that begin and end, and replaces the bonds.
    void solve(const Context& context);

    [[nodiscard]] bool empty() const { return size_ == 0; }
    [[nodiscard]] BedColumns columns() const {
        if (empty()) return {};
        return {statuses_.data(), {chords_[0].data(), chords_[1].data(), chords_[2].data()}, guards_.data()};
    }

    /// Whether the solver moves a particle. It has then already stored its velocity and its spin.
    [[nodiscard]] bool carries(std::uint32_t slot) const { return !empty() && (statuses_[slot] & status::bedded) != 0; }
    /// Whether one that it does not move has a lasting contact with another.
    [[nodiscard]] bool touches(std::uint32_t slot) const { return !empty() && statuses_[slot] == status::joining; }

    /// For a particle that a bedded one presses: a place that this, the members and the colliders will leave free at
    /// the end of the stage, as far as there is one.
    [[nodiscard]] Vec3d refuge(const Stage& stage, const Ball& ball, const Flight& flight, const Ball& presser,
                               const Flight& pressing) const;

private:
    static constexpr unsigned sub_steps = 8;

    struct Outcome {
        bool carried = false, touches = false;
    };

    struct WallLink {
        Place place;
        Tag tag;
    };

    /// What a tile's contacts are, beside their numbers in the solver.
    struct Ledger {
        BodyPairs near;     ///< Those that get lanes.
        BodyPairs watched;  ///< Those that get one if they come nearer.
        std::vector<GroupNotes> notes;
        std::vector<WallLink> walls;
        std::vector<std::pair<std::uint32_t, float>> braces;  ///< Bodies, each with its inertia over its mass.
        std::uint32_t nothing = 0;  ///< The offset of a body that stands still, for fixed colliders and idle lanes.
        std::uint32_t bonds = 0;    ///< How many it leaves for the next step, and then where they start.
    };

    /// One thread's.
    struct alignas(128) Scratch {
        Bundle bundle;
        BodyPairs candidates, near;
        std::vector<GridQuery> queries;
        std::vector<std::pair<std::uint32_t, TaggedNearest>> walls;  ///< Each with its body.
        std::vector<std::uint64_t> groups_used;                      ///< By body. All zero between tiles.
        std::vector<std::uint8_t> tiles_touched;                     ///< Likewise, by tile.
    };

    class TileBuilder;

    [[nodiscard]] static constexpr std::uint32_t first_of(std::size_t tile) {
        return std::uint32_t(tile) * SolverTile::size;
    }
    [[nodiscard]] std::uint32_t end_of(std::size_t tile) const { return std::min(first_of(tile + 1), size_); }

    void choose_members(const Context& context, const Census& census);
    void mark_candidates(const Context& context, const Census& census);
    void find_joiners(const Context& context, std::uint32_t first, std::uint32_t end);
    void load_member(const Context& context, std::uint32_t rank, const Lookout& lookout);
    void list_partners(const Context& context);
    void find_pairs(const Context& context, std::size_t tile);
    /// See `sift_pairs`. The result lasts until this thread's next call.
    [[nodiscard]] const BodyPairs& take_near(const Context& context, BodyPairs& pairs, double time);
    void brace_light_members(const Context& context, const Census& census);
    void watch_pairs(const Context& context, std::size_t tile);

    void judge_contacts(std::size_t tile);
    void end_bonds(const Context& context);
    void write_bonds(const Context& context, std::size_t tile);
    void store_motions(const Context& context, std::size_t tile);
    void set_scales(const Context& context);
    void report_loads(const Context& context, std::size_t tile) const;
    void log_blows(const Context& context, std::size_t tile) const;

    Grid grid_;
    std::vector<Scratch> scratch_;
    bool rolls_ = false;

    std::uint32_t size_ = 0;  ///< How many members there are. It also stands for the body of any other particle.
    Buffer<std::uint32_t> body_at_rank_;  ///< Until the members are numbered, a mark of 1 or 0.

    // By slot. See `BedColumns`.
    Buffer<std::uint8_t> statuses_;
    std::array<Buffer<double>, 3> chords_;
    Buffer<double> guards_;

    // By body.
    Buffer<Member> members_;
    Buffer<Identity> identities_;
    Buffer<SolverBody> bodies_;  ///< The members, and then spots of colliders.
    std::uint32_t body_count_ = 0;
    Buffer<BodyHistory> histories_;
    Buffer<Outcome> outcomes_;

    std::vector<SolverTile> tiles_;
    std::vector<Ledger> ledgers_;
    Buffer<ParticleId> partners_;  ///< For each of the last step's bonds between particles, until it is settled.
};

}  // namespace carom::engine
