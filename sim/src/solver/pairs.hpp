#pragma once

#include <bit>

#include "sim/src/solver/contact_cache.hpp"
#include "sim/src/solver/contact_geometry.hpp"

// The vector code that takes a bed's contacts into the solver and out again.
namespace carom::engine {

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

    /// For this many more, and for vector code to run over their end.
    void make_room(std::size_t count) {
        const std::size_t needed = size + count + group_size;
        if (needed <= a.size()) return;
        for (std::vector<std::uint32_t>* column : {&a, &b}) {
            column->reserve(needed + needed / 4);
            column->resize(column->capacity());
        }
    }
};

/// One bit for each lane of a group.
using LaneSet = std::uint32_t;
static_assert(ContactGroup::width <= 8 * sizeof(LaneSet));

template <typename Visit>
void for_lanes(LaneSet lanes, const Visit& visit) {
    for (; lanes != 0; lanes &= lanes - 1) visit(unsigned(std::countr_zero(lanes)));
}

/// What a group's contacts are, beside their numbers in the solver.
struct GroupNotes {
    std::array<std::uint32_t, ContactGroup::width> bond;  ///< Of a pair that is `bonded`, among the last step's.
    unsigned size = 0;                                    ///< The first so many lanes are in use.
    LaneSet pairs = 0, bonded = 0;
    LaneSet lasted = 0;  ///< Their `rest` events have been logged.
    LaneSet odd = 0;     ///< Those whose centres coincide, or that are new and close.

    // After the solve.
    LaneSet peaked = 0, loaded = 0;  ///< They took load at some time, and at the end.
    LaneSet lasts = 0;

    /// Those that leave a bond.
    [[nodiscard]] LaneSet kept() const { return (lasts & pairs) | loaded; }
};

inline void put_law(const ContactLaw& law, ContactGroup& group, RollingGroup* rolling, unsigned lane) {
    group.friction[lane] = float(law.friction);
    if (rolling != nullptr) rolling->friction[lane] = float(law.rolling_friction);
}

/// `sign` is -1 if the contact's second body holds the bond.
inline void put_forces(const BondState& bond, float sign, ContactGroup& group, RollingGroup* rolling, unsigned lane) {
    group.load[lane] = bond.load;
    for (int axis = 0; axis < 3; ++axis) group.grip[axis][lane] = bond.grip[axis] * sign;
    for (int axis = 0; axis < 3 && rolling != nullptr; ++axis) rolling->roll[axis][lane] = bond.roll[axis] * sign;
}

/// What the members' pairs are made from.
struct PairSources {
    const Stage& stage;
    const Member* members;
    const Identity* identities;
    const BondState* bonds;
    const ParticleId* partners;  ///< Of each bond between particles. Readable for a group past the end.
    double sub_step;
};

/// Moves to `near` those of the `watched` pairs whose spheres overlap where they are `ahead`, or would within some
/// more `time`. Both need room.
template <Simd>
void sift_pairs(const SolverBody* bodies, const Vec3f& period, float time, BodyPairs& watched, BodyPairs& near);

/// Fills the lanes of a group's `pairs` from their bodies, and leaves the others meaningless.
template <Simd>
void fill_pairs(const PairSources& sources, ContactGroup& group, RollingGroup* rolling, GroupNotes& notes);

/// Notes what came of a group's contacts.
template <Simd>
void judge_group(const ContactGroup& group, GroupNotes& notes);

/// Writes the slots from `first` to `end` whose bonds have any `partners` left, and returns how many they are.
template <Simd>
unsigned find_holders(const BondRange* ranges, const ParticleId* partners, std::uint32_t first, std::uint32_t end,
                      std::uint32_t* slots);

}  // namespace carom::engine
