#pragma once

#include "carom/math/scalar.hpp"

// An ideal gas, in SI units.
namespace carom {

inline constexpr double gas_constant = 8.31446261815324;  ///< J/(mol K).

/// The standard deviation of one component of the molecules' velocities.
[[nodiscard]] CAROM_HOST_DEVICE inline double thermal_speed(double temperature, double molar_mass) {
    return sqrt(gas_constant * temperature / molar_mass);
}

/// The mass rate in kg/s of a throughput, or outgassing rate, in Pa m^3/s.
[[nodiscard]] constexpr double mass_rate_of(double throughput, double temperature, double molar_mass) {
    return throughput * molar_mass / (gas_constant * temperature);
}

}  // namespace carom
