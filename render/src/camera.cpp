#include "carom/render/camera.hpp"

#include "carom/math/euler.hpp"

namespace carom::render {
namespace {

// The clipping depths, in view space. With a 24-bit depth buffer, they resolve six millionths of the distance to the
// target.
constexpr double nearest_depth = 0.01, farthest_depth = 1000, orthographic_depth = 50;

/// The rotation that takes y to the up axis.
Quatd upright(bool z_up) { return z_up ? from_axis_degrees<double>({1, 0, 0}, 90) : Quatd{}; }

/// The width of a pixel at the target, in view space.
double pixel_at_target(const Camera& camera, Size size) {
    return 2 * std::tan(to_radians(camera.fov) / 2) / std::min(size.width, size.height);
}

/// The width of a pixel at a point, both in view space.
double pixel_at(const Camera& camera, const Vec3d& seen, Size size) {
    return pixel_at_target(camera, size) * (camera.orthographic ? 1 : -seen.z);
}

}  // namespace

Camera Camera::from(const SceneCamera& given, bool z_up) {
    const Vec3d back = rotate(conjugate(upright(z_up)), given.position - given.target);
    return {.target = given.target,
            .distance = length(back),
            .yaw = to_degrees(std::atan2(back.x, back.z)),
            .pitch = to_degrees(std::atan2(back.y, std::hypot(back.x, back.z))),
            .fov = given.fov_degrees,
            .orthographic = given.orthographic,
            .z_up = z_up};
}

SceneCamera Camera::for_scene() const { return {eye(), target, fov, orthographic}; }

Quatd Camera::orientation() const { return upright(z_up) * to_quaternion(EulerDegrees<double>{yaw, -pitch, 0}); }

Transformd Camera::to_view() const { return inverse(Transformd{eye(), orientation(), distance}); }

std::array<float, 16> Camera::projection(Size size) const {
    const double pixel = pixel_at_target(*this, size);
    std::array<float, 16> matrix{};
    matrix[0] = float(2 / (pixel * size.width));
    matrix[5] = float(2 / (pixel * size.height));
    if (orthographic) {
        matrix[10] = float(-1 / orthographic_depth);
        matrix[15] = 1;
    } else {
        matrix[10] = float((farthest_depth + nearest_depth) / (nearest_depth - farthest_depth));
        matrix[11] = -1;
        matrix[14] = float(2 * farthest_depth * nearest_depth / (nearest_depth - farthest_depth));
    }
    return matrix;
}

std::optional<Pixel> Camera::project(const Vec3d& point, Size size) const {
    const Vec3d seen = apply(to_view(), point);
    if (!orthographic && -seen.z < nearest_depth) return std::nullopt;
    const double pixel = pixel_at(*this, seen, size);
    return Pixel{size.width / 2.0 + seen.x / pixel, size.height / 2.0 - seen.y / pixel};
}

Vec3d Camera::unproject(Pixel pixel, const Vec3d& anchor, Size size) const {
    const Vec3d seen = apply(to_view(), anchor);
    const double width = pixel_at(*this, seen, size);
    const Vec3d wanted{(pixel.x - size.width / 2.0) * width, (size.height / 2.0 - pixel.y) * width, seen.z};
    return apply(inverse(to_view()), wanted);
}

Ray Camera::ray(Pixel pixel, Size size) const {
    const Vec3d through = unproject(pixel, target, size);
    if (orthographic) return {through - forward() * distance, forward()};
    return {eye(), normalized(through - eye())};
}

double Camera::pixel_width(const Vec3d& point, Size size) const {
    return pixel_at(*this, apply(to_view(), point), size) * distance;
}

void Camera::orbit(double yaw_degrees, double pitch_degrees) {
    yaw = std::remainder(yaw + yaw_degrees, 360);
    pitch = clamp(pitch + pitch_degrees, -90.0, 90.0);
}

void Camera::zoom(double factor, const Vec3d& anchor) {
    // At a shorter distance, the eye and the target would round to the same point.
    const double least = max(1e-12, 1e-10 * max_norm(target));
    const double wanted = clamp(distance * factor, least, 1e15);
    target = lerp(anchor, target, wanted / distance);
    distance = wanted;
}

void Camera::frame(const Bounds& box, Size size) {
    if (box.empty()) return;
    target = box.centre();
    if (box.size() == Vec3d{}) return;

    constexpr double filled = 0.9;
    const double slope = filled * pixel_at_target(*this, size) / 2;
    distance = 0.75 * length(box.size());  // Outside the box, even if it is a needle that points at the eye.
    for (const Vec3d& corner : corners(box)) {
        const Vec3d seen = rotate(conjugate(orientation()), corner - target);
        const double needed = max(abs(seen.x) / size.width, abs(seen.y) / size.height) / slope;
        distance = max(distance, orthographic ? needed : needed + seen.z);
    }
}

std::array<Vec3d, 8> corners(const Bounds& box) {
    std::array<Vec3d, 8> all;
    for (std::size_t corner = 0; corner < all.size(); ++corner) {
        for (int axis = 0; axis < 3; ++axis) all[corner][axis] = (corner >> axis & 1U) ? box.high[axis] : box.low[axis];
    }
    return all;
}

}  // namespace carom::render
