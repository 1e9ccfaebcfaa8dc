#pragma once

#include "carom/math/trig.hpp"
#include "carom/math/vec3.hpp"

namespace carom::engine {

/// Free flight under gravity and drag for some time, as an even acceleration and a straight chord that both end exactly
/// right. Every path integrates free flight with this.
struct FreeFall {
    Vec3d gravity;
    double drag = 0, duration = 0;
    double mean_ratio = 1;  ///< The mean acceleration over the initial one.
    double chord_time = 0;  ///< The chord's velocity exceeds the initial one by the initial acceleration times this.

    [[nodiscard]] CAROM_HOST_DEVICE static FreeFall over(double time, const Vec3d& gravity, double drag) {
        const double decay = drag * time;
        if (decay == 0) return {gravity, drag, time, 1, time / 2};
        // (exp(-x) - 1 + x) / x^2 cancels for small x, where its series is exact to rounding.
        const double remainder = decay < 1e-3 ? 0.5 - decay * (1.0 / 6 - decay * (1.0 / 24 - decay / 120))
                                              : (portable::exp(-decay) - 1 + decay) / square(decay);
        return {gravity, drag, time, 1 - decay * remainder, time * remainder};
    }

    // Each of these takes the initial velocity.

    template <typename Real>
    [[nodiscard]] constexpr Vec3<Real> initial_acceleration(const Vec3<Real>& velocity) const {
        return drag == 0 ? cast<Real>(gravity) : cast<Real>(gravity) - velocity * Real(drag);
    }
    template <typename Real>
    [[nodiscard]] constexpr Vec3<Real> acceleration(const Vec3<Real>& velocity) const {
        return drag == 0 ? cast<Real>(gravity) : initial_acceleration(velocity) * Real(mean_ratio);
    }
    template <typename Real>
    [[nodiscard]] constexpr Vec3<Real> chord_velocity(const Vec3<Real>& velocity) const {
        return velocity + initial_acceleration(velocity) * Real(chord_time);
    }
    template <typename Real>
    [[nodiscard]] constexpr Vec3<Real> move(const Vec3<Real>& velocity) const {
        return chord_velocity(velocity) * Real(duration);
    }
    template <typename Real>
    [[nodiscard]] constexpr Vec3<Real> final_velocity(const Vec3<Real>& velocity) const {
        return velocity + acceleration(velocity) * Real(duration);
    }
};

}  // namespace carom::engine
