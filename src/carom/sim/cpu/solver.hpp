#pragma once

#include <span>
#include <vector>

#include "carom/collision/body.hpp"
#include "carom/math/vec3.hpp"
#include "carom/parallel/buffer.hpp"
#include "carom/parallel/simd.hpp"
#include "carom/parallel/workers.hpp"

// The solver of lasting contacts between particles: sub-stepped, warm-started and soft only where overlaps are deep,
// after Catto's "Solver2D" (2024). It works in float, since all that it holds is relative.
//
// An impulse is stored as the change that it makes to its contact's normal velocity, so no mass can overflow.
namespace carom::engine {

/// A particle, or a spot of a collider. Vector code reads each of its four parts in one piece.
struct alignas(64) SolverBody {
    Vec3f velocity;
    float response = 0;        ///< See `spin_response`.
    alignas(16) Vec3f rim;     ///< Spin times radius.
    float buoyed = 0;          ///< The share of gravity that it is spared, for an inertia above its mass.
    alignas(16) Vec3f shift;   ///< In the last sub-step.
    alignas(16) Vec3f travel;  ///< In all the sub-steps so far.
};

/// The body at an offset that a `ContactGroup` holds.
[[nodiscard]] constexpr std::uint32_t body_at(std::uint32_t offset) {
    return offset / (sizeof(SolverBody) / sizeof(float));
}

using Lanes = float[group_size];

/// Contacts that share no particle. Normals point toward `a`.
struct alignas(64) ContactGroup {
    std::uint32_t a[group_size], b[group_size];  ///< Offsets of the bodies, in floats.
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

/// A run of bodies, and the contacts from them to later ones.
struct SolverTile {
    static constexpr std::uint32_t size = 256;

    Buffer<ContactGroup> groups;
    Buffer<RollingGroup> rolling;
    std::vector<std::uint32_t> touched;  ///< The tiles whose bodies its contacts change, itself included, in order.

    /// Sums the impulses of a contact with a gauged collider. The last sub-step's alone would miss a passing blow.
    struct Scale {
        std::uint32_t place = 0;
        Tag tag{};
        float load = 0;
        Vec3f impulse{}, roll{};
    };
    std::vector<Scale> scales;

    /// Call at the end of each sub-step.
    void read_scales();

    /// A new contact that closes during the stage, too fast to last.
    struct Blow {
        std::uint32_t place;
        Tag tag;
        float time, approach, restitution;
    };
    std::vector<Blow> blows;

    /// Call after every tile's last sub-step.
    void rebound(SolverBody* bodies);
};

class Solver {
public:
    /// Takes the tiles' bodies, which come first in `bodies`, through the sub-steps. Any others keep their motion.
    /// No bit depends on the number of threads.
    void run(std::span<SolverBody> bodies, std::size_t count, std::span<SolverTile> tiles, const SubStep& step,
             unsigned sub_steps, const Workers& workers);

private:
    struct Motion {
        Vec3f velocity, rim;
    };

    /// How many tiles have had their turn at one tile's bodies.
    struct alignas(64) Turns {
        std::uint32_t taken = 0;
        std::uint32_t each_pass = 0;
    };

    struct Task {
        std::uint32_t tile;
        std::vector<std::uint32_t> turns;  ///< In a pass, at each of the tiles that it touches.
    };

    void schedule(std::span<const SolverTile> tiles);
    template <typename Perform>
    void share_out(std::span<const SolverTile> tiles, unsigned passes, const Perform& perform, const Workers& workers);

    Buffer<Motion> before_;
    std::vector<Turns> turns_;
    std::vector<Task> tasks_;
};

}  // namespace carom::engine
