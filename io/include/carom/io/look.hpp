#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "carom/math/vec3.hpp"

namespace carom {

/// sRGB, as in "#rrggbb".
struct Colour {
    std::uint8_t red = 0, green = 0, blue = 0;

    bool operator==(const Colour&) const = default;
};

/// The colour and opacity of one thing. Here and in `Look`, the viewer chooses any value that the scene does not give.
struct Paint {
    std::optional<Colour> colour{};
    std::optional<double> opacity{};  ///< 0 hides it.

    bool operator==(const Paint&) const = default;
};

struct SceneCamera {
    Vec3d position{0, 0, 1};
    Vec3d target{};
    double fov_degrees = 35;  ///< Across the picture's narrower side.
    bool orthographic = false;

    bool operator==(const SceneCamera&) const = default;
};

/// With `material`, a particle has the colour of its named table if that gives one, and otherwise its material's.
enum class ColourBy : std::uint8_t { speed, material, size, id, load };
inline constexpr std::array<std::string_view, 5> colour_by_names{"speed", "material", "size", "id", "load"};

/// What a surface map holds for each triangle.
enum class MapQuantity : std::uint8_t { hits, impulse, pressure, mass, impact_wear, sliding_wear };
inline constexpr std::array<std::string_view, 6> map_quantity_names{"hits", "impulse",     "pressure",
                                                                    "mass", "impact_wear", "sliding_wear"};

/// How a scene asks to be drawn. None of it changes the simulation.
struct Look {
    bool z_up = false;
    std::optional<SceneCamera> camera{};
    std::optional<ColourBy> colour_by{};
    std::optional<Colour> background{};
    std::optional<double> trails{};  ///< Seconds of path to draw behind each particle.

    // These are indexed by id, and like `Scene::named_sets`. Read them with `paint_of`, because things that were added
    // during a run have no entry.
    std::vector<Paint> colliders{}, materials{}, named_sets{};

    std::optional<MapQuantity> map{};  ///< What to paint on the colliders that have maps.

    bool operator==(const Look&) const = default;
};

[[nodiscard]] inline Paint paint_of(const std::vector<Paint>& paints, std::size_t id) {
    return id < paints.size() ? paints[id] : Paint{};
}

}  // namespace carom
