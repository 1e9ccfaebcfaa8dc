#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "carom/math/transform.hpp"
#include "carom/render/model.hpp"
#include "carom/render/palette.hpp"
#include "carom/sim/particle.hpp"

namespace carom::render {

/// A quaternion, in 32767ths.
using PackedTurn = std::array<std::int16_t, 4>;

[[nodiscard]] inline PackedTurn packed_turn(const Quatd& rotation) {
    const Quatd scaled = normalized(rotation) * 32767.0;
    const auto packed = [](double part) { return std::int16_t(std::lrint(part)); };
    return {packed(scaled.x), packed(scaled.y), packed(scaled.z), packed(scaled.w)};
}

/// A particle or one sphere of a clump, laid out as the graphics card reads it.
struct Ball {
    Vec3f centre{};
    float radius = 0;
    PackedTurn turn{0, 0, 0, 32767};  ///< With all zeros, the ball has no pattern.
    Rgba colour{};
    ParticleId id = 0;
};

/// A line, laid out as the graphics card reads it.
struct Stroke {
    Vec3f from{}, to{};
    float width = 1;  ///< In interface points.
    Rgba colour{};
};

/// A collider. It is see-through unless its colour is opaque.
struct DrawnCollider {
    ColliderId id = 0;
    std::shared_ptr<const Model> model{};
    Transformd pose{};
    Rgba colour{};
    std::optional<std::uint32_t> first_paint{};  ///< Where its triangles' own colours start in `Frame::paints`.
};

/// The horizontal plane on which the grid and the shadows are drawn.
struct Ground {
    double height = 0;
    Rgba colour{};
    /// The floor that it stands for. With none, the ground is a backdrop and hides nothing.
    std::optional<ColliderId> collider{};
};

/// What the particles' colours mean: a range on the ramp, or a list of names.
struct Legend {
    struct Swatch {
        std::string name;
        Colour colour;
    };

    std::string title{};
    double low = 0, high = 0;
    std::vector<Swatch> swatches{};
};

/// All that one picture shows, from any camera.
struct Frame {
    /// The positions of balls and strokes are relative to this point, because a float has too few digits for a scene
    /// that lies far from the world's origin.
    Vec3d origin{};
    std::vector<Ball> balls{};
    /// The clumps that are drawn as each mesh. Each has the centre of the model's box, and its scale for a radius.
    std::map<std::shared_ptr<const Model>, std::vector<Ball>> clump_meshes{};
    std::vector<double> clump_extents{};  ///< For each definition, its bounding radius over its radius.
    bool has_translucent_balls = false;   ///< They take a second pass over all the balls.
    std::vector<Stroke> strokes{};
    std::vector<DrawnCollider> colliders{};
    Ground ground{};
    Legend legend{};
    std::vector<Rgba> paints{};
    Legend map_legend{};

    [[nodiscard]] Vec3f local(const Vec3d& point) const { return cast<float>(point - origin); }
    [[nodiscard]] double bounding_radius(const Particle& particle) const {
        const bool is_known = particle.clump && *particle.clump < clump_extents.size();
        return particle.radius * (is_known ? clump_extents[*particle.clump] : 1);
    }
};

}  // namespace carom::render
