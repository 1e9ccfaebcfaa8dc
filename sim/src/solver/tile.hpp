#pragma once

#include <bit>
#include <optional>
#include <vector>

#include "carom/parallel/simd.hpp"
#include "carom/sim/event.hpp"
#include "parallel/src/memory.hpp"
#include "sim/src/contact/load.hpp"
#include "sim/src/solver/tuning.hpp"

// The solver's constraints, laid out for SIMD. They are in float, since all that they hold is relative. An impulse is
// stored as the change that it makes to its contact's normal velocity, so that no mass can overflow.
namespace carom::engine {

/// Solving a contact is one long chain of dependent operations, so two registers of contacts are solved side by side.
using Lanes = float[2 * group_size];

/// One bit for each lane of a group.
using LaneSet = std::uint32_t;
static_assert(std::extent_v<Lanes> <= 8 * sizeof(LaneSet));

[[nodiscard]] constexpr Vec3f vector_at(const Lanes (&lanes)[3], unsigned lane) {
    return {lanes[0][lane], lanes[1][lane], lanes[2][lane]};
}

/// Contact constraints of one graph colour: no two share a particle. Normals point toward `a`.
struct alignas(64) ContactGroup {
    static constexpr unsigned width = std::extent_v<Lanes>;

    std::uint32_t a[width], b[width];  ///< The bodies, as `offset_of` gives them.
    Lanes normal[3], gap;
    Lanes mass_ratio_a, mass_ratio_b;  ///< The fraction of a change of velocity that each body takes.
    Lanes slop;
    Lanes push_rate;       ///< `Stage::push_out_speed` over the radius.
    Lanes rest_speed;      ///< See `resting_speed`. Infinite for an overlap from birth.
    Lanes normal_impulse;  ///< In one sub-step.
    Lanes max_impulse;     ///< The greatest normal impulse so far.

    // A pass that solves only the normals reads none of these.
    Lanes curvature, friction;
    Lanes tangent_mass;  ///< The friction impulse that stops a unit of slip.
    Lanes tangent_impulse[3];

    [[gnu::always_inline]] void prefetch_normal_part() const {
        prefetch(reinterpret_cast<const char*>(this), offsetof(ContactGroup, curvature));
    }
};

/// The part of a group that only rolling friction needs.
struct alignas(64) RollingGroup {
    Lanes lever_a, lever_b;  ///< The contact's radius over each particle's.
    Lanes rolling_mass, friction;
    Lanes rolling_impulse[3];
};

/// The part of a group that only a world with clumps needs. Lengths are over the radius of the body on that side.
struct alignas(64) ArmGroup {
    Lanes arm_a[3], arm_b[3];  ///< From the centre of mass to that of the sphere that touches.
    Lanes radius_a, radius_b;  ///< Of that sphere.
    Lanes mobility;            ///< The change of the normal velocity for a unit of impulse. It is 1 for balls.
    Lanes sliding_mobility;    ///< The same along the surface, apart from what the turning of clumps and balls adds.
    std::uint32_t sphere_a[ContactGroup::width], sphere_b[ContactGroup::width];
};

/// Some of a tile's groups, with those of their further parts that the stage needs.
struct GroupRange {
    std::span<ContactGroup> groups;
    RollingGroup* rolling;
    ArmGroup* arms;
    LaneSet* may_strike;
};

/// What is known of a group's contacts, apart from their constraints.
struct GroupFlags {
    std::array<std::uint32_t, ContactGroup::width> cached;  ///< For a pair that `is_cached`, its index in the cache.
    unsigned size = 0;                                      ///< The first so many lanes are in use.
    LaneSet pairs = 0, is_cached = 0;
    LaneSet lasted = 0;   ///< Their `rest` events have been logged.
    LaneSet initial = 0;  ///< They have overlapped since one of their particles was placed.
    LaneSet odd = 0;      ///< They overlap, and are not cached or are initial. Scalar code completes those.

    // After the solve.
    LaneSet peaked = 0, loaded = 0;  ///< They had an impulse at some time, and at the end.
    LaneSet lasts = 0;
    LaneSet strained = 0;  ///< Their loads or overlaps may call for as many sub-steps as they took, or more.

    /// Those that go into the cache.
    [[nodiscard]] LaneSet kept() const { return (lasts & pairs) | loaded | initial; }
};

/// Where a contact is in its tile.
struct ContactLane {
    std::uint32_t group, lane;

    bool operator==(const ContactLane&) const = default;
};

/// Pairs of bodies or of their spheres, as `offset_of` gives them.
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
        float sliding = 0;  ///< The normal impulses, each times its slip.
        Vec3f impulse{}, rolling_impulse{};
    };

    /// A contact with a collider that has a joint. Its second body is the point that it touches.
    struct JointContact {
        ContactLane place;
        std::uint32_t joint;
        Vec3d direction, rim;        ///< That point's velocity and rim, for a unit of the joint's speed.
        Vec3f carried, carried_rim;  ///< Those with none.
        Vec3f carried_shift;
        double mass;         ///< Turns the lane's impulses into true ones.
        double impulse = 0;  ///< Its part of `SolverJoint::impulse`.
    };

    /// What happened to a body, which counts only if the solver moves that body.
    struct Report {
        std::uint32_t body;
        Event event;
        std::optional<Load> load{};
    };

    std::uint32_t first = 0, end = 0;  ///< Its bodies.
    std::uint32_t index = 0;           ///< In its batch, as are those that it has `touched`.
    unsigned sub_steps = 0;
    float sound_speed = 0;               ///< In its grains. See `jam_frequency`.
    bool is_small = false;               ///< Whether it holds whole, small islands.
    bool is_shallow = false;             ///< See `tuning::shallow_period`.
    std::vector<std::uint32_t> touched;  ///< The tiles whose bodies its contacts change, itself included, in order.
    BodyPairs near;                      ///< The pairs that have constraints from the start.
    BodyPairs watched;                   ///< Those that get one if they come nearer.

    Buffer<ContactGroup> groups;
    Buffer<RollingGroup> rolling;  ///< One for each group, or none if no material has rolling friction.
    Buffer<ArmGroup> arms;         ///< Likewise, or none if the world has no clumps.
    std::vector<GroupFlags> flags;
    /// For each group, the contacts that were closing nearly fast enough for an impact when they were last solved.
    std::vector<LaneSet> may_strike;
    std::uint32_t contacts = 0;
    std::uint32_t static_body = 0;  ///< The offset of a body that stands still, for static colliders and idle lanes.

    std::vector<ColliderContact> collider_contacts;
    std::vector<ImpulseSum> impulse_sums;

    std::vector<JointContact> joint_contacts;  ///< They fill the first groups, in order, and those hold no others.
    std::vector<std::uint32_t> joints;         ///< The last tile of a batch owns the joints of its islands.
    std::uint32_t last_of_batch = 0;

    std::vector<Report> impacts, removals;
    unsigned struck_until = 0;  ///< Before this sub-step, a hard impact may just have moved one of its bodies.
    double deepest_overlap = 0;
    std::vector<std::uint32_t> strays;  ///< The bodies that have left the space in which their pairs were searched.
    bool too_coarse = false;            ///< Whether one of its islands needed more sub-steps than it took.
    std::uint32_t cached = 0;           ///< How many entries it leaves in the cache, and then where they start.

    /// The radians that the spring of an overlap turns through in one sub-step.
    [[nodiscard]] float spring_phase() const {
        return float(2 * pi) * (is_shallow ? tuning::shallow_spring_frequency : tuning::spring_frequency);
    }

    [[nodiscard]] float hardening() const { return is_shallow ? tuning::shallow_hardening : 1; }
    [[nodiscard]] double passing_depth() const {
        return is_shallow ? tuning::shallow_passing_depth : tuning::passing_depth;
    }

    [[nodiscard]] RollingGroup* rolling_of(std::size_t group) const {
        return rolling.size() > 0 ? &rolling[group] : nullptr;
    }
    [[nodiscard]] ArmGroup* arms_of(std::size_t group) const { return arms.size() > 0 ? &arms[group] : nullptr; }
    [[nodiscard]] GroupRange range(std::size_t first_group, std::size_t end_group) {
        return {groups.all().subspan(first_group, end_group - first_group), rolling_of(first_group),
                arms_of(first_group), may_strike.data() + first_group};
    }
    [[nodiscard]] std::uint32_t joint_groups() const {
        return joint_contacts.empty() ? 0 : joint_contacts.back().place.group + 1;
    }
};

/// The tiles of a stage, batch after batch. A batch starts at a tile whose `index` is 0. Tiles keep their memory.
class SolverTiles {
public:
    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::span<SolverTile> all() { return {tiles_.data(), size_}; }
    [[nodiscard]] SolverTile& operator[](std::size_t tile) { return tiles_[tile]; }

    void clear() { size_ = 0; }

    SolverTile& add(std::uint32_t first, std::uint32_t end, std::uint32_t index) {
        SolverTile& tile = size_++ < tiles_.size() ? tiles_[size_ - 1] : tiles_.emplace_back();
        tile.first = first, tile.end = end, tile.index = index;
        tile.joints.clear();
        return tile;
    }

private:
    std::vector<SolverTile> tiles_;
    std::size_t size_ = 0;
};

}  // namespace carom::engine
