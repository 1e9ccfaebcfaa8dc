#pragma once

#include <optional>
#include <span>
#include <unordered_map>

#include "parallel/src/pages.hpp"
#include "sim/src/measure/double_sum.hpp"
#include "sim/src/measure/load_terms.hpp"

namespace carom::engine {

/// The exact sums of each triangle of the maps. How a sum is held depends on the order of its terms, but nothing that
/// can be read of it does.
class MapSums {
public:
    explicit MapSums(std::size_t triangles = 0);

    [[nodiscard]] std::size_t size() const { return hits_.size(); }

    // Amounts are as for `ExactSum::add`.
    void add(std::uint32_t triangle, std::uint32_t place, double amount);
    void add(std::uint32_t triangle, std::uint32_t place, const ExactSum& amount);
    void add(std::span<const TriangleLoad> triangle_loads);
    /// Leaves the other, which is of the same size, all zero.
    void take_from(MapSums& other);

    [[nodiscard]] TriangleTally tally(std::uint32_t triangle) const;
    /// The places of a triangle's terms start at `first_place`.
    void append_terms(std::uint32_t triangle, std::uint32_t first_place, std::vector<SavedTally::Term>& terms) const;

private:
    /// The part of a sum that has not been spilt.
    [[nodiscard]] DoubleSum<double> get(std::uint32_t triangle, std::uint32_t place) const;
    /// Changes nothing and returns false if there is no room for it.
    [[nodiscard]] bool set(std::uint32_t triangle, std::uint32_t place, const DoubleSum<double>& sum);
    /// The whole of a sum, if any of it has been spilt.
    [[nodiscard]] std::optional<ExactSum> overflow_sum(std::uint32_t triangle, std::uint32_t place) const;

    // What a bounce adds to is kept small and apart from the rest, as it competes with the mesh for the cache.
    std::array<PagedVector<DoubleSum<TwoDoubles>>, triangle_entry::hits / 2> pairs_;
    PagedVector<std::uint16_t> hits_;
    std::unordered_map<std::uint32_t, ExactSum> overflow_;  ///< What those could not hold, by triangle and place.
};

}  // namespace carom::engine
