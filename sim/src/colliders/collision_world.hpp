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
    std::vector<Prop> props;
    std::vector<Stretch> stretches;
    std::vector<Vec3d> belts;
    Tree prop_tree;
};

/// A world's colliders, prepared for the step. Copies share the geometry, which never changes once it is built.
class Scenery {
public:
    /// The colliders that ride one carrier, or none, and that all sense or all do not.
    struct Assembly {
        std::optional<std::size_t> carrier;
        bool senses = false;
        std::vector<Part> parts;
        std::shared_ptr<const Body> body;
        std::shared_ptr<const Clearance> clearance;
        BodyView view;
        double asked_cell = 0, asked_cells = 0;  ///< What the clearance was made for.
    };

    /// A solid body that does not move uniformly enough to be taken in one piece.
    struct Tilter {
        Bounds bounds;  ///< In the world, throughout.
        std::size_t pieces = 0;
    };

    /// Builds anew only those bodies whose parts have changed.
    void update(std::span<const Collider> colliders, const WorldSettings& settings, const Workers& workers);

    /// See `Hierarchy::update_carrier`.
    void update_carrier(ColliderId id, const Collider& collider) { hierarchy_.update_carrier(id, collider); }

    /// Gives the bodies grids of clearances that suit `count` particles, each of which needs to know that `room` around
    /// it is empty. Does nothing while the grids they have will do.
    void suit(std::size_t count, double room, const Workers& workers);

    /// Sets the stage for the `duration` between two world times. It is valid while this scenery is unchanged.
    void trace(const WorldSettings& settings, double from, double to, double duration, StageStore& store) const;

    /// Those that turn by more than `tolerance::tilt`, or pass a keyframe, between two world times.
    [[nodiscard]] std::vector<Tilter> tilters(double from, double to) const;

    [[nodiscard]] const Hierarchy& hierarchy() const { return hierarchy_; }
    [[nodiscard]] std::span<const Assembly> assemblies() const { return assemblies_; }
    /// See `Stage::weighs`.
    [[nodiscard]] bool weighs() const { return weighs_; }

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
    void trace_props(double from, double to, StageStore& store) const;

    Hierarchy hierarchy_;
    std::vector<Assembly> assemblies_;  ///< The fixed, solid one comes first. The others become props.
    std::vector<Surface> surfaces_;
    std::vector<std::span<const std::uint32_t>> numbers_;  ///< By collider, up to the last that is part of a mesh.
    std::vector<ContactLaw> laws_;
    std::vector<double> molar_masses_;
    double reach_ = 0;
    bool weighs_ = false;
};

}  // namespace carom::engine
