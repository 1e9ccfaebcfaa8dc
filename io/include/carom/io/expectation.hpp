#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "carom/io/event_filter.hpp"
#include "carom/io/input_error.hpp"
#include "carom/math/bounds.hpp"

namespace carom {

/// The numbers from `low` to `high`, both included.
struct Interval {
    double low = 0, high = 0;
    std::optional<double> nominal{};  ///< If it was given as a value with a tolerance.

    [[nodiscard]] static constexpr Interval around(double value, double tolerance) {
        return {value - tolerance, value + tolerance, value};
    }
    [[nodiscard]] constexpr bool contains(double value) const { return value >= low && value <= high; }
};

/// The vectors within `tolerance` of `nominal`.
struct Vicinity {
    Vec3d nominal{};
    double tolerance = 0;

    [[nodiscard]] bool contains(const Vec3d& value) const { return length(value - nominal) <= tolerance; }
};

/// Checks the number of matching events, and the values of the `nth` of them. With no `count`, that event must exist.
struct ExpectedEvents {
    std::optional<Interval> count{};
    std::optional<std::uint64_t> nth{};  ///< Counts from 1; 0 is the last. By default, the first.
    std::optional<Interval> time{}, speed{}, impulse{};
    std::optional<Vicinity> point{}, normal{};

    [[nodiscard]] bool checks_one_event() const { return !count || nth || time || speed || impulse || point || normal; }
};

/// Each item of the list must be matched by an event, and none before the items ahead of it. An item that has been
/// matched may be matched again.
struct ExpectedOrder {
    std::vector<EventFilter> steps{};
};

/// Checks the selected particles at the end of the step that reaches `at`.
struct ExpectedState {
    double at = infinity;  ///< Infinity is the end of the run.
    /// With `count`, this picks the particles to count and check. Without, all must have their centres in it.
    std::optional<Bounds> inside{};
    std::optional<Interval> count{};
    std::optional<Vicinity> position{}, velocity{}, spin{};  ///< Means, weighted by mass.
    std::optional<Interval> energy{}, kinetic_energy{};      ///< Sums, spin included.
    std::optional<bool> at_rest{};
    double rest_tolerance = 1e-3;  ///< The speed up to which a particle's surface counts as still.
};

/// Checks a measured quantity. A rate, force or pressure is averaged from `after` to `before`. Any other quantity is
/// taken at `before`.
struct ExpectedMeasurement {
    std::uint32_t quantity = 0;  ///< Its place in `quantities_of`.
    Interval value{};
    double after = 0, before = infinity;  ///< Infinity is the end of the run.
};

/// One `[[expect]]` table.
struct Expectation {
    EventFilter filter{};  ///< An expected state uses only its `particle`.
    std::variant<ExpectedEvents, ExpectedOrder, ExpectedState, ExpectedMeasurement> check{};
    Place place{};
};

/// The tolerance of expectations and golden files that state none, relative to the expected value.
inline constexpr double default_tolerance = 1e-6;

}  // namespace carom
