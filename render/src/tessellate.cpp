#include "render/src/tessellate.hpp"

#include "carom/math/trig.hpp"

namespace carom::render {
namespace {

/// A tube gets eight lines along its side. Without them, nothing would show that a drum turns.
Model tube_model(const shape::Tube& tube) {
    Model model = make_model(triangulate(tube));
    for (std::uint32_t stave = 0; stave < 8; ++stave) {
        const std::uint32_t segment = stave * tube.segments / 8;
        const auto [sine, cosine] = portable::sin_cos_degrees(360.0 * segment / tube.segments);
        const Vec3d outward{cosine, 0, sine}, half{0, tube.height / 2, 0};
        model.outline.push_back({outward * tube.radius - half, outward * tube.top_radius + half});
    }
    return model;
}

}  // namespace

Model tessellate(const Shape& shape, const Bounds& view_bounds) {
    if (const auto* tube = std::get_if<shape::Tube>(&shape)) return tube_model(*tube);
    if (const auto* surface = std::get_if<shape::Surface>(&shape)) return make_model(*surface->mesh, surface->stretch);
    Model model = make_model(triangulate(shape, view_bounds));
    if (std::holds_alternative<shape::Sphere>(shape) || std::holds_alternative<shape::Capsule>(shape))
        model.outline.clear();
    return model;
}

}  // namespace carom::render
