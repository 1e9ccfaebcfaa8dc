#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <glm/glm.hpp>
#include <glm/gtc/quaternion.hpp>

#include "carom/math/matrix.hpp"
#include "support/near.hpp"

// Random inputs for properties, and the same values as GLM holds them.
namespace carom {

inline double any_number(double low = -10, double high = 10) {
    constexpr std::int64_t steps = std::int64_t{1} << 53;
    const std::int64_t step = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::int64_t>(0, steps));
    return low + (high - low) * (double(step) / double(steps));
}

inline Vec3d any_vector() { return {any_number(), any_number(), any_number()}; }
inline Mat3d any_matrix() { return {{any_vector(), any_vector(), any_vector()}}; }
inline Quatd any_rotation() { return normalized(Quatd{any_number(), any_number(), any_number(), any_number()}); }

inline glm::dvec3 to_glm(const Vec3d& v) { return {v.x, v.y, v.z}; }
inline glm::dquat to_glm(const Quatd& q) { return {q.w, q.x, q.y, q.z}; }
inline glm::dmat3 to_glm(const Mat3d& m) { return {to_glm(m.columns[0]), to_glm(m.columns[1]), to_glm(m.columns[2])}; }

inline bool agree(double a, double b, double tolerance = 1e-11) { return abs(a - b) <= tolerance * max(abs(b), 1.0); }

inline bool agree(const Vec3d& a, const glm::dvec3& b, double tolerance = 1e-11) {
    return near(a, {b.x, b.y, b.z}, tolerance * max(glm::length(b), 1.0));
}

inline bool agree(const Mat3d& a, const glm::dmat3& b, double tolerance = 1e-11) {
    return agree(a.columns[0], b[0], tolerance) && agree(a.columns[1], b[1], tolerance) &&
           agree(a.columns[2], b[2], tolerance);
}

/// A quaternion and its negative are the same rotation.
inline bool agree(const Quatd& a, const glm::dquat& b) {
    return min(glm::length(to_glm(a) - b), glm::length(to_glm(a) + b)) < 1e-11;
}

}  // namespace carom
