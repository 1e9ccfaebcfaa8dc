#pragma once

#include <optional>

#include "carom/io/look.hpp"
#include "carom/render/palette.hpp"

namespace carom::render {

enum class SeeThrough : std::uint8_t { containers, all, none };
inline constexpr std::array<std::string_view, 3> see_through_names{"containers", "everything", "nothing"};

/// Cuts away all that lies beyond a plane at right angles to an axis.
struct Clip {
    int axis = 2;
    double position = 0;
    bool flipped = false;

    bool operator==(const Clip&) const = default;
};

/// The user's choices of how to draw.
struct Style {
    ColourBy colour_by = ColourBy::speed;
    MapQuantity map = MapQuantity::pressure;
    bool maps = true;
    SeeThrough see_through = SeeThrough::containers;
    std::optional<Clip> clip{};
    Colour background = palette::background;
    double trails = 0;  ///< Seconds.
    bool impacts = true;
    bool forces = false;        ///< Draws force chains, and shrinks the balls so that the chains show.
    bool clump_meshes = false;  ///< Draws the clumps that have a mesh as that, and not as their spheres.
    bool wireframe = false;
    bool grid = true;
    bool shadows = true;
    bool antialias = true;

    bool operator==(const Style&) const = default;
};

/// The size at which particles are drawn, as a fraction of their own.
[[nodiscard]] constexpr double ball_scale_of(const Style& style) { return style.forces ? 0.3 : 1; }

}  // namespace carom::render
