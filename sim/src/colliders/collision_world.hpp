#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "carom/sim/event.hpp"
#include "carom/sim/hierarchy.hpp"
#include "sim/src/colliders/periodic.hpp"
#include "sim/src/colliders/stage.hpp"

namespace carom::engine {

/// A stage, and the memory behind those of its parts that change with time.
struct StageStore {
    Stage stage;
    std::vector<KinematicBody> kinematic_bodies;
    std::vector<MotionSegment> motion_segments;
    std::vector<Vec3d> belts;
    Bvh16 body_bvh;
};

/// A world's colliders, prepared for the step. Copies share the geometry, which never changes once it is built.
class CollisionWorld {
public:
    /// The colliders that ride one moving frame, or none, and that all sense or all do not. In a periodic world, they
    /// also repeat alike.
    struct RigidGroup {
        std::optional<std::size_t> moving_frame;
        bool senses = false;
        std::vector<CompoundPart> parts;
        std::shared_ptr<const Compound> body;
        std::shared_ptr<const DistanceField> distance_field;
        CompoundView view;
        double asked_cell = 0, asked_cells = 0;  ///< What the distance field was made for.
        /// If each stage must repeat it across periodic faces, the bounds of its shapes in its own frame.
        std::optional<Bounds> repeated_bounds{};
        Overhang overhang{};
        bool encloses = false;  ///< See `PeriodicPart`.
    };

    /// A solid body that does not move uniformly enough to be taken in one segment.
    struct TurningBody {
        Bounds bounds;  ///< In the world, throughout.
        std::size_t segment_count = 0;
    };

    /// Builds anew only those bodies whose parts have changed.
    void update(std::span<const Collider> colliders, const WorldSettings& settings, const Workers& workers);

    /// See `Hierarchy::update_moving_frame`.
    void update_moving_frame(ColliderId id, const Collider& collider) { hierarchy_.update_moving_frame(id, collider); }

    void place_joints(std::span<const JointState> joints) { hierarchy_.place_joints(joints); }
    void set_joint_path(ColliderId id, const JointPath& path) { hierarchy_.set_joint_path(id, path); }

    /// Gives the bodies distance fields that suit `count` particles, each of which needs to know that `room` around
    /// it is empty. Does nothing while the grids they have will do.
    void fit_distance_fields(std::size_t count, double room, const Workers& workers);

    /// Sets the stage for the `duration` between two world times. It is valid while this collision world is unchanged.
    void prepare_stage(const WorldSettings& settings, double from, double to, double duration, StageStore& store) const;

    /// Those that turn by more than `tolerance::stage_turn`, or pass a keyframe, between two world times.
    [[nodiscard]] std::vector<TurningBody> turning_bodies(double from, double to) const;

    [[nodiscard]] const Hierarchy& hierarchy() const { return hierarchy_; }
    [[nodiscard]] std::span<const RigidGroup> groups() const { return groups_; }
    /// See `Stage::measures_load`.
    [[nodiscard]] bool measures_load() const { return measures_load_; }

    /// Whether `number_of` changes any feature.
    [[nodiscard]] bool renumbers() const { return !numberings_.empty(); }
    /// The number by which users know a tag's feature. That is the same in every periodic image, and for a part of a
    /// mesh it is the triangle's number in the whole.
    [[nodiscard]] std::int32_t number_of(const Tag& tag) const {
        if (tag.feature < 0) return no_feature;
        if (tag.collider >= numberings_.size() || numberings_[tag.collider].triangles == 0) return tag.feature;
        const auto& [triangles, numbers] = numberings_[tag.collider];
        const std::size_t own = std::size_t(tag.feature) % triangles;
        return std::int32_t(numbers.empty() ? own : numbers[own]);
    }

private:
    struct Numbering {
        std::size_t triangles = 0;
        std::span<const std::uint32_t> numbers;
    };

    /// `repeated` is empty unless the world is periodic.
    void group(std::span<const Collider> colliders, std::span<const PeriodicPart> repeated, const Workers& workers);
    void describe_surfaces(std::span<const Collider> colliders, const WorldSettings& settings);
    void find_load_sites(std::span<const Collider> colliders, std::span<const PeriodicPart> repeated);
    void find_numberings();
    void add_kinematic_bodies(double from, double to, StageStore& store) const;

    Hierarchy hierarchy_;
    std::vector<RigidGroup> groups_;  ///< The static, solid one comes first. The others become kinematic bodies.
    std::vector<SurfaceProperties> surfaces_;
    std::vector<LoadSite> load_sites_;
    std::vector<Vec3d> site_vectors_;
    std::vector<Numbering> numberings_;  ///< By collider, up to the last that has copies or is part of a mesh.
    std::vector<ContactLaw> laws_;
    std::vector<double> molar_masses_;
    Vec3d periodic_{};
    bool measures_load_ = false;
};

}  // namespace carom::engine
