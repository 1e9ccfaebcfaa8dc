#pragma once

#include "sim/src/colliders/collision_world.hpp"
#include "sim/src/model/environment.hpp"

namespace carom::engine {

/// A world's colliders as its users give them, and the `CollisionWorld` that is built from them when it is needed.
/// The functions are those of `World` with the same names.
class ColliderSet {
public:
    /// Whether something has changed that may take a sleeping particle's support away. The step clears it.
    bool supports_changed = false;

    [[nodiscard]] std::span<const Collider> all() const { return colliders_; }
    /// Switched on or not.
    [[nodiscard]] bool has_absorbers() const { return absorbers_ > 0; }
    /// Throws `Error` if there is no such collider.
    const Collider& check(ColliderId id) const;

    ColliderId add(std::vector<Collider> colliders, const Environment& environment);
    void set(ColliderId id, Collider collider, const Environment& environment);
    void set_motion(ColliderId id, Motion motion, const Environment& environment);
    void move(ColliderId id, const Vec3d& position, const Quatd& rotation, const Environment& environment);

    [[nodiscard]] std::span<const JointState> joints() const { return joints_; }
    [[nodiscard]] const JointState& joint(ColliderId id) const;
    /// Takes a new state for each joint, and sets the colliders there.
    void set_joints(std::span<const JointState> joints);
    /// For the stages that are prepared until the next `set_joints`. The collision world must have been built.
    void set_joint_path(ColliderId id, const JointPath& path) { built_.set_joint_path(id, path); }

    /// Call after any change of the settings.
    void invalidate();
    /// Call after each step.
    void time_passed() { present_.invalidate(); }
    /// Rises with every change that is more than a new motion for a collider that was moving.
    [[nodiscard]] std::uint64_t revision() const { return revision_; }
    /// Takes over another's BVHs, to keep those of the colliders that are the same.
    void reuse(ColliderSet&& other) { built_ = std::move(other.built_); }

    /// Many threads may call the `const` functions at once.
    [[nodiscard]] const CollisionWorld& built(const Environment& environment) const;
    /// See `CollisionWorld::fit_distance_fields`.
    void fit_distance_fields(std::size_t count, double room, const Environment& environment);
    /// The colliders as they stand, as a stage of no duration.
    [[nodiscard]] const Stage& now(const Environment& environment) const;

    [[nodiscard]] Transformd pose(ColliderId id, const Environment& environment) const;
    [[nodiscard]] std::optional<Touch> sweep(const Vec3d& from, const Vec3d& to, double radius, Mask mask,
                                             Sensors sensors, const Environment& environment) const;
    [[nodiscard]] std::optional<Touch> nearest(const Vec3d& point, double within, Mask mask,
                                               const Environment& environment) const;
    [[nodiscard]] std::optional<ColliderId> solid_at(const Vec3d& point, Mask mask,
                                                     const Environment& environment) const;

private:
    /// Gives a collider a motion, and the transform that it would have without.
    void drive(ColliderId id, const Transformd& rest, Motion motion, const Environment& environment);

    std::vector<Collider> colliders_;
    std::vector<JointState> joints_;
    std::size_t triangles_ = 0, absorbers_ = 0;
    std::uint64_t revision_ = 1;

    mutable CollisionWorld built_;
    mutable bool stale_ = true;
    Lazy<std::monostate> building_;  ///< Lets one of many readers bring `built_` up to date.
    Lazy<StageStore> present_;
};

}  // namespace carom::engine
