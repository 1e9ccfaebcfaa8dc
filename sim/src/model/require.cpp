#include "sim/src/model/require.hpp"

#include <fmt/core.h>

namespace carom::require {

void fail(std::string_view name, std::string_view rule, double value) {
    throw Error(fmt::format("{} must be {}, not {:.12g}", name, rule, value));
}

void fail_range(std::string_view name, double value, double low, double high) {
    if (!std::isfinite(value)) fail(name, "a finite number", value);
    if (value > high) fail(name, fmt::format("at most {:.12g}", high), value);
    fail(name, value <= 0 && low > 0 && low < 1 ? "positive" : fmt::format("at least {:.12g}", low), value);
}

void direction(std::string_view name, const Vec3d& value) {
    finite(name, value);
    if (max_norm(value) < 1 / limits::magnitude) throw Error(fmt::format("{} must not be zero", name));
}

void rotation(const Quatd& value) {
    finite("rotation", value.vector());
    finite("rotation", value.w);
    that(dot(value, value) >= 1 / limits::magnitude, "a rotation's quaternion must not be zero");
}

void transform(const Transformd& value) {
    finite("position", value.position);
    rotation(value.rotation);
    positive("scale", value.scale);
}

void material(std::optional<MaterialId> id, const WorldSettings& settings) {
    if (id && *id >= settings.materials.size()) throw Error(fmt::format("there is no material {}", *id));
}

}  // namespace carom::require
