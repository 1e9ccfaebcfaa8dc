#pragma once

#include "carom/math/vec3.hpp"

namespace carom {

/// A rotation when of unit length. It starts as the identity.
template <typename Real>
struct Quaternion {
    Real x{0}, y{0}, z{0}, w{1};

    bool operator==(const Quaternion&) const = default;
};

using Quatd = Quaternion<double>;

}  // namespace carom
