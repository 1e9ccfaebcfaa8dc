#pragma once

#include <array>
#include <optional>

#include "carom/io/look.hpp"
#include "carom/math/bounds.hpp"
#include "carom/math/transform.hpp"

namespace carom::render {

/// The size of a picture in pixels.
struct Size {
    int width = 1, height = 1;

    bool operator==(const Size&) const = default;
};

/// A place in a picture, from its top left corner. The first pixel's centre is (0.5, 0.5).
struct Pixel {
    double x = 0, y = 0;
};

struct Ray {
    Vec3d origin, direction;
};

/// An eye that orbits a target and keeps the horizon level.
struct Camera {
    Vec3d target{};
    double distance = 1;
    double yaw = 30, pitch = 20;  ///< Degrees round the up axis, and above the horizon.
    double fov = 35;              ///< Degrees across the picture's narrower side.
    bool orthographic = false;    ///< At the target's depth, it shows the same extent as perspective would.
    bool z_up = false;

    [[nodiscard]] static Camera from(const SceneCamera& given, bool z_up);
    [[nodiscard]] SceneCamera for_scene() const;

    /// The rotation that takes x to the picture's right, y to its top, and z toward the eye.
    [[nodiscard]] Quatd orientation() const;
    [[nodiscard]] Vec3d forward() const { return rotate(orientation(), Vec3d{0, 0, -1}); }
    [[nodiscard]] Vec3d up() const { return z_up ? Vec3d{0, 0, 1} : Vec3d{0, 1, 0}; }
    [[nodiscard]] Vec3d eye() const { return target - forward() * distance; }

    /// From the world to view space, where the eye is at the origin and the target at (0, 0, -1).
    [[nodiscard]] Transformd to_view() const;
    /// From view space to OpenGL's clip space, column by column.
    [[nodiscard]] std::array<float, 16> projection(Size size) const;

    /// The pixel that shows a point. There is none for a point behind the eye.
    [[nodiscard]] std::optional<Pixel> project(const Vec3d& point, Size size) const;
    [[nodiscard]] Ray ray(Pixel pixel, Size size) const;
    /// The point that a pixel shows, taken at the same depth as `anchor`.
    [[nodiscard]] Vec3d unproject(Pixel pixel, const Vec3d& anchor, Size size) const;
    /// The width of a pixel at the depth of a point.
    [[nodiscard]] double pixel_width(const Vec3d& point, Size size) const;

    void orbit(double yaw_degrees, double pitch_degrees);
    /// Scales the distance, and keeps `anchor` where it is in the picture.
    void zoom(double factor, const Vec3d& anchor);
    /// Moves the camera as close as it can come while it still sees the whole box.
    void frame(const Bounds& box, Size size);

    bool operator==(const Camera&) const = default;
};

[[nodiscard]] std::array<Vec3d, 8> corners(const Bounds& box);

}  // namespace carom::render
