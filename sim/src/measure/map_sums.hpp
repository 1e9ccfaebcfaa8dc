#pragma once

#include <optional>
#include <span>
#include <unordered_map>

#include "parallel/src/memory.hpp"
#include "sim/src/measure/sums.hpp"

namespace carom::engine {

/// The exact sums of each triangle of the maps. How a sum is stored depends on the order of its terms, but no value
/// that can be read does.
class MapSums {
public:
    explicit MapSums(std::size_t triangles = 0);

    [[nodiscard]] std::size_t size() const { return hits_.size(); }

    // Amounts must have been through `ExactSum::fit`.
    void add(std::uint32_t triangle, std::uint32_t place, double amount);
    void add(std::uint32_t triangle, std::uint32_t place, const ExactSum& amount) {
        amount.visit_terms([&](double term) { add(triangle, place, term); });
    }
    void add(std::span<const TriangleLoad> loads);
    /// Adds the sums of another, which must be of the same size, and leaves that all zero.
    void take_from(MapSums& other);

    [[nodiscard]] TriangleTally tally(std::uint32_t triangle) const;
    /// Appends a triangle's sums as a snapshot stores them, with places that count from `first_place`.
    void append_terms(std::uint32_t triangle, std::uint32_t first_place, std::vector<SavedTally::Term>& terms) const;

private:
    /// The part of a sum that is not in `overflow_`.
    [[nodiscard]] DoubleSum<double> get(std::uint32_t triangle, std::uint32_t place) const;
    /// Changes nothing and returns false if the sum does not fit.
    [[nodiscard]] bool set(std::uint32_t triangle, std::uint32_t place, const DoubleSum<double>& sum);
    /// The whole of a sum, if any of it is in `overflow_`.
    [[nodiscard]] std::optional<ExactSum> overflow_sum(std::uint32_t triangle, std::uint32_t place) const;

    // The sums that a bounce adds to are small and stored apart, because they compete with the mesh for the cache.
    std::array<PagedVector<DoubleSum<TwoDoubles>>, triangle_entry::hits / 2> pairs_;
    PagedVector<std::uint16_t> hits_;
    std::unordered_map<std::uint32_t, ExactSum> overflow_;  ///< What those could not hold, by triangle and place.
};

}  // namespace carom::engine
