#pragma once

#include <span>
#include <vector>

#include "carom/math/vec3.hpp"
#include "carom/parallel/simd.hpp"
#include "carom/parallel/workers.hpp"
#include "collision/src/compound.hpp"
#include "parallel/src/buffer.hpp"

// The solver of lasting contacts between particles: sub-stepped, warm-started and soft only where overlaps are deep,
// after Catto's "Solver2D" (2024). It works in float, since all that it holds is relative.
//
// An impulse is stored as the change that it makes to its contact's normal velocity, so no mass can overflow.
namespace carom::engine {

/// A particle, or a spot of a collider. Vector code reads each of its four parts in one piece.
struct alignas(64) SolverBody {
    Vec3f velocity;
    float response = 0;       ///< See `spin_response`.
    alignas(16) Vec3f rim;    ///< Spin times radius.
    float buoyed = 0;         ///< The share of gravity that it is spared, for an inertia above its mass.
    alignas(16) Vec3f shift;  ///< In the last sub-step.
    alignas(16) Vec3f ahead;  ///< Where it will be two sub-steps on, from the origin of the bed's grid.
    float reach = 0;          ///< Its radius, and `tolerance::nearness`.
};

/// What only a particle's own motion needs.
struct alignas(64) BodyHistory {
    alignas(16) Vec3f velocity;  ///< Before this sub-step.
    alignas(16) Vec3f rim;
    alignas(16) Vec3f travel;  ///< In all the sub-steps so far.
    alignas(16) Vec3f start;   ///< As `ahead` and `reach`.
    float reach;
};

/// Contacts know a body by its offset in floats.
[[nodiscard]] constexpr std::uint32_t offset_of(std::uint32_t body) {
    return body * (sizeof(SolverBody) / sizeof(float));
}
[[nodiscard]] constexpr std::uint32_t body_at(std::uint32_t offset) { return offset / offset_of(1); }

/// A sweep is one long chain of dependent operations, so it takes two registers of contacts side by side.
using Lanes = float[2 * group_size];

[[nodiscard]] constexpr Vec3f vector_at(const Lanes (&lanes)[3], unsigned lane) {
    return {lanes[0][lane], lanes[1][lane], lanes[2][lane]};
}

/// Contacts that share no particle. Normals point toward `a`.
struct alignas(64) ContactGroup {
    static constexpr unsigned width = std::extent_v<Lanes>;

    std::uint32_t a[width], b[width];
    Lanes normal[3], gap, curvature;
    Lanes share_a, share_b;  ///< Of a change of velocity.
    Lanes grip_gain;         ///< The friction impulse that stops a unit of slip.
    Lanes friction, slop;
    Lanes load, grip[3];  ///< The impulses in one sub-step.
    Lanes peak;           ///< The greatest load so far.
};

/// The part of a group that only rolling friction needs.
struct alignas(64) RollingGroup {
    Lanes lever_a, lever_b;  ///< The contact's radius over each particle's.
    Lanes gain, friction;
    Lanes roll[3];
};

/// Where a contact is in its tile.
struct Place {
    std::uint32_t group, lane;

    bool operator==(const Place&) const = default;
};

enum class Pass : std::uint8_t {
    warm,   ///< Applies the impulses of the last step.
    push,   ///< Solves, and pushes deep overlaps apart.
    relax,  ///< Follows the bodies' shifts, and solves without the push, so that it leaves no velocity behind.
    again,  ///< Solves once more.
};

struct SubStep {
    float duration = 0;
    Vec3f kick;                               ///< What gravity adds to a velocity.
    float drag = 0;                           ///< The share of it that drag takes away.
    float least_push = 0, push_per_slop = 0;  ///< A contact's greatest push-out speed is the larger of these.
    float restless = 0;  ///< A contact is restless if its load changes by more than this times its slop.
    /// How much more freely a clear gap may close. After the last sub-step, that is for the next stage to watch.
    float release = 0;
};

/// Returns how many contacts are restless. `rolling` is empty, or has an entry for each group.
template <Simd>
unsigned sweep_contacts(Pass pass, const SubStep& step, std::span<ContactGroup> groups, std::span<RollingGroup> rolling,
                        SolverBody* bodies);

enum class Move : std::uint8_t {
    begin,    ///< Adds gravity.
    shift,    ///< By the sub-step's velocities.
    restart,  ///< Guesses the next sub-step's.
};

template <Simd>
void move_bodies(Move move, const SubStep& step, SolverBody* bodies, std::span<BodyHistory> histories);

/// A run of bodies, and the contacts from them to later ones.
struct SolverTile {
    static constexpr std::uint32_t size = 256;

    Buffer<ContactGroup> groups;
    Buffer<RollingGroup> rolling;
    std::vector<std::uint32_t> touched;  ///< The tiles whose bodies its contacts change, itself included, in order.

    std::uint32_t contacts = 0;

    [[nodiscard]] RollingGroup* rolling_of(std::size_t group) const {
        return rolling.size() > 0 ? &rolling[group] : nullptr;
    }

    /// Sums the impulses of a contact with a gauged collider. The last sub-step's alone would miss a passing blow.
    struct Scale {
        Place place{};
        Tag tag{};
        float load = 0;
        Vec3f impulse{}, roll{};
    };
    std::vector<Scale> scales;

    /// Call at the end of each sub-step.
    void read_scales();

    /// A new contact that closes during the stage, too fast to last.
    struct Blow {
        Place place;
        Tag tag;
        float time, approach, restitution;
    };
    std::vector<Blow> blows;

    /// Call after every tile's last sub-step.
    void rebound(SolverBody* bodies);
};

/// What is done with a tile while it is in cache.
struct TileHooks {
    Callback<std::size_t> watch;  ///< Before each sub-step but the first. It may add contacts.
    Callback<std::size_t> finish;
};

/// Takes the bodies that have histories, which come first, through the sub-steps. Any others keep their motion.
/// No bit depends on the number of threads.
void solve_tiles(SolverBody* bodies, std::span<BodyHistory> histories, std::span<SolverTile> tiles, const SubStep& step,
                 unsigned sub_steps, const TileHooks& hooks, const Workers& workers);

}  // namespace carom::engine
