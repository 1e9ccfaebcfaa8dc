#pragma once

#include <string>
#include <string_view>

#include "carom/math/transform.hpp"
#include "carom/sim/error.hpp"
#include "carom/sim/limits.hpp"
#include "carom/sim/settings.hpp"

// The checks that `validate` is made of. One that passes costs a comparison or two, and a NaN passes none.
namespace carom::require {

/// Throws "NAME must be RULE, not VALUE".
[[noreturn]] void fail(std::string_view name, std::string_view rule, double value);
[[noreturn]] void fail_range(std::string_view name, double value, double low, double high);

inline void that(bool holds, const char* complaint) {
    if (!holds) throw Error(complaint);
}

inline void within(std::string_view name, double value, double low, double high) {
    if (!(value >= low && value <= high)) fail_range(name, value, low, high);
}

inline void finite(std::string_view name, double value) { within(name, value, -limits::magnitude, limits::magnitude); }
inline void not_negative(std::string_view name, double value) { within(name, value, 0, limits::magnitude); }

inline void positive(std::string_view name, double value) {
    within(name, value, 1 / limits::magnitude, limits::magnitude);
}

inline void zero_or_positive(std::string_view name, double value) {
    not_negative(name, value);
    if (value != 0) positive(name, value);
}

inline void finite(std::string_view name, const Vec3d& value) {
    for (const double part : {value.x, value.y, value.z}) finite(name, part);
}

void direction(std::string_view name, const Vec3d& value);
void rotation(const Quatd& value);
void transform(const Transformd& value);
void material(std::optional<MaterialId> id, const WorldSettings& settings);

/// Runs `check`, and puts "KIND 'NAME': " before its complaint.
template <typename Check>
void of(std::string_view kind, const std::string& name, const Check& check) {
    try {
        check();
    } catch (const Error& error) {
        throw Error(std::string(kind) + (name.empty() ? "" : " '" + name + "'") + ": " + error.what());
    }
}

}  // namespace carom::require
