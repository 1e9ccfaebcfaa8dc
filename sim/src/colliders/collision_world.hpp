#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "carom/sim/event.hpp"
#include "carom/sim/hierarchy.hpp"
#include "sim/src/colliders/shapes.hpp"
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
    /// The colliders that ride one moving frame, or none, and that all sense or all do not.
    struct RigidGroup {
        std::optional<std::size_t> moving_frame;
        bool senses = false;
        std::vector<CompoundPart> parts;
        std::shared_ptr<const Compound> body;
        std::shared_ptr<const DistanceField> distance_field;
        CompoundView view;
        double asked_cell = 0, asked_cells = 0;  ///< What the distance field was made for.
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

    /// Whether any collider is part of a mesh, whose triangles users know by their numbers in the whole.
    [[nodiscard]] bool renumbers() const { return !numbers_.empty(); }
    /// The number by which users know a tag's feature.
    [[nodiscard]] std::int32_t number_of(const Tag& tag) const {
        const bool has_own =
            tag.feature != no_feature && tag.collider < numbers_.size() && !numbers_[tag.collider].empty();
        return has_own ? std::int32_t(numbers_[tag.collider][std::size_t(tag.feature)]) : tag.feature;
    }

private:
    void group(std::span<const Collider> colliders, const Workers& workers);
    void describe_surfaces(std::span<const Collider> colliders, const WorldSettings& settings);
    void find_numbers();
    void add_kinematic_bodies(double from, double to, StageStore& store) const;

    Hierarchy hierarchy_;
    std::vector<RigidGroup> groups_;  ///< The static, solid one comes first. The others become kinematic bodies.
    std::vector<SurfaceProperties> surfaces_;
    std::vector<std::span<const std::uint32_t>> numbers_;  ///< By collider, up to the last that is part of a mesh.
    std::vector<ContactLaw> laws_;
    std::vector<double> molar_masses_;
    bool measures_load_ = false;
};

}  // namespace carom::engine
