#pragma once

#include "carom/math/vec3.hpp"

namespace carom {

/// An axis-aligned box. It starts empty.
struct Bounds {
    Vec3d low = splat(infinity);
    Vec3d high = splat(-infinity);

    constexpr void include(const Bounds& other) { *this = {min(low, other.low), max(high, other.high)}; }
    constexpr void include(const Vec3d& point) { include({point, point}); }

    [[nodiscard]] constexpr bool empty() const { return low.x > high.x || low.y > high.y || low.z > high.z; }
    [[nodiscard]] constexpr Vec3d size() const { return high - low; }
    [[nodiscard]] constexpr Vec3d centre() const { return (low + high) * 0.5; }
    [[nodiscard]] constexpr Bounds grown(double margin) const { return {low - splat(margin), high + splat(margin)}; }
    [[nodiscard]] constexpr bool contains(const Vec3d& point) const { return overlaps({point, point}); }
    [[nodiscard]] constexpr bool overlaps(const Bounds& other) const {
        return low.x <= other.high.x && low.y <= other.high.y && low.z <= other.high.z && other.low.x <= high.x &&
               other.low.y <= high.y && other.low.z <= high.z;
    }

    bool operator==(const Bounds&) const = default;
};

}  // namespace carom
