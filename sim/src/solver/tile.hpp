#pragma once

#include <bit>
#include <vector>

#include "carom/parallel/simd.hpp"
#include "collision/src/compound.hpp"
#include "parallel/src/memory.hpp"

// The solver's constraints, laid out for SIMD. They are in float, since all that they hold is relative. An impulse is
// stored as the change that it makes to its contact's normal velocity, so that no mass can overflow.
namespace carom::engine {

/// Solving a contact is one long chain of dependent operations, so two registers of contacts are solved side by side.
using Lanes = float[2 * group_size];

[[nodiscard]] constexpr Vec3f vector_at(const Lanes (&lanes)[3], unsigned lane) {
    return {lanes[0][lane], lanes[1][lane], lanes[2][lane]};
}

/// Contact constraints of one graph colour: no two share a particle. Normals point toward `a`.
struct alignas(64) ContactGroup {
    static constexpr unsigned width = std::extent_v<Lanes>;

    std::uint32_t a[width], b[width];  ///< The bodies, as `offset_of` gives them.
    Lanes normal[3], gap, curvature;
    Lanes mass_ratio_a, mass_ratio_b;  ///< The fraction of a change of velocity that each body takes.
    Lanes tangent_mass;                ///< The friction impulse that stops a unit of slip.
    Lanes friction, slop;
    Lanes normal_impulse, tangent_impulse[3];  ///< In one sub-step.
    Lanes max_impulse;                         ///< The greatest normal impulse so far.
};

/// The part of a group that only rolling friction needs.
struct alignas(64) RollingGroup {
    Lanes lever_a, lever_b;  ///< The contact's radius over each particle's.
    Lanes rolling_mass, friction;
    Lanes rolling_impulse[3];
};

/// One bit for each lane of a group.
using LaneSet = std::uint32_t;
static_assert(ContactGroup::width <= 8 * sizeof(LaneSet));

/// What is known of a group's contacts, apart from their constraints.
struct GroupFlags {
    std::array<std::uint32_t, ContactGroup::width> cached;  ///< For a pair that `is_cached`, its index in the cache.
    unsigned size = 0;                                      ///< The first so many lanes are in use.
    LaneSet pairs = 0, is_cached = 0;
    LaneSet lasted = 0;  ///< Their `rest` events have been logged.
    LaneSet odd = 0;     ///< Their centres coincide, or they are new and closing.

    // After the solve.
    LaneSet peaked = 0, loaded = 0;  ///< They had an impulse at some time, and at the end.
    LaneSet lasts = 0;

    /// Those that go into the cache.
    [[nodiscard]] LaneSet kept() const { return (lasts & pairs) | loaded; }
};

/// Where a contact is in its tile.
struct ContactLane {
    std::uint32_t group, lane;

    bool operator==(const ContactLane&) const = default;
};

/// Pairs of bodies, as `offset_of` gives them.
struct BodyPairs {
    std::vector<std::uint32_t> a, b;
    std::uint32_t size = 0;

    void assign(const BodyPairs& other) {
        size = 0;
        make_room(other.size);
        size = other.size;
        std::copy_n(other.a.begin(), size, a.begin());
        std::copy_n(other.b.begin(), size, b.begin());
    }

    /// For this many more, and for SIMD code to run over their end.
    void make_room(std::size_t count) {
        const std::size_t needed = size + count + group_size;
        if (needed <= a.size()) return;
        for (std::vector<std::uint32_t>* column : {&a, &b}) {
            column->reserve(needed + needed / 4);
            column->resize(column->capacity());
        }
    }
};

/// A run of bodies, and the contacts from them to later ones. It is the unit of work for a thread, and fits its cache.
struct SolverTile {
    static constexpr std::uint32_t size = 256;

    struct ColliderContact {
        ContactLane place;
        Tag tag;
    };

    /// The impulses of all the sub-steps on a gauged collider. The last one's alone would miss a passing impact.
    struct ImpulseSum : ColliderContact {
        float normal_impulse = 0;
        Vec3f impulse{}, rolling_impulse{};
    };

    /// A new contact that closes during the stage, too fast to last. For a pair, the tag names no collider.
    struct Impact : ColliderContact {
        float time, approach, restitution;
    };

    std::uint32_t first = 0, end = 0;    ///< Its bodies.
    std::vector<std::uint32_t> touched;  ///< The tiles whose bodies its contacts change, itself included, in order.
    BodyPairs near;                      ///< The pairs that have constraints from the start.
    BodyPairs watched;                   ///< Those that get one if they come nearer.

    Buffer<ContactGroup> groups;
    Buffer<RollingGroup> rolling;  ///< One for each group, or none if no material has rolling friction.
    std::vector<GroupFlags> flags;
    std::uint32_t contacts = 0;
    std::uint32_t static_body = 0;  ///< The offset of a body that stands still, for static colliders and idle lanes.

    std::vector<ColliderContact> collider_contacts;
    std::vector<ImpulseSum> impulse_sums;
    std::vector<Impact> impacts;
    std::vector<std::pair<std::uint32_t, float>> mass_scales;  ///< Bodies, each with its inertia over its mass.
    std::uint32_t cached = 0;  ///< How many entries it leaves in the cache, and then where they start.

    [[nodiscard]] RollingGroup* rolling_of(std::size_t group) const {
        return rolling.size() > 0 ? &rolling[group] : nullptr;
    }
};

}  // namespace carom::engine
