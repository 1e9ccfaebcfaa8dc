#pragma once

#include <span>
#include <vector>

#include "carom/sim/flight/particles.hpp"
#include "carom/sim/tally/entries.hpp"

namespace carom::engine {

template <std::size_t Size>
constexpr void add_times(std::array<Fixed, Size>& sums, const std::array<Fixed, Size>& more, std::int64_t factor) {
    for (std::size_t place = 0; place < Size; ++place) sums[place] += more[place].times(factor);
}

/// The accounts of a world's gauged colliders.
class Books {
public:
    /// Where a collider's sums go.
    struct Page {
        Gauges gauges;
        std::uint32_t account = no_index;
        std::uint32_t first_feature = 0;
        std::uint32_t first_triangle = 0;  ///< If all the maps stood end to end.
    };

    Books() = default;
    /// Throws `Error` if the accounts do not fit the colliders.
    Books(Accounts accounts, std::span<const Collider> colliders);

    /// Opens an account for each collider that has come to be gauged, and closes those that no longer are.
    void suit(std::span<const Collider> colliders);
    /// Raises the unit of mass, if need be, so that no sum can overflow. Returns whether it has.
    bool admit(double mass) { return mass > accounts_.mass_unit && raise_unit(mass); }

    [[nodiscard]] bool empty() const { return accounts_.colliders.empty(); }
    [[nodiscard]] const Accounts& accounts() const { return accounts_; }
    [[nodiscard]] Tally tally(ColliderId id) const;
    /// In the order of the collider's own triangles.
    [[nodiscard]] std::vector<TriangleTally> triangle_tallies(ColliderId id, const Shape& shape) const;

    [[nodiscard]] std::size_t mapped_triangles() const { return mapped_triangles_; }
    [[nodiscard]] double per_mass() const { return tariff_.per_mass; }
    [[nodiscard]] const Page& page(ColliderId id) const { return pages_[id]; }
    [[nodiscard]] std::span<const Page> pages() const { return pages_; }
    [[nodiscard]] std::span<TriangleSums> map(std::size_t account) { return accounts_.colliders[account].triangles; }
    [[nodiscard]] Sums& sums(std::size_t account) { return accounts_.colliders[account].sums; }
    [[nodiscard]] bool has_map(ColliderId id) const { return !accounts_.colliders[page(id).account].triangles.empty(); }
    /// Null if there is no map.
    [[nodiscard]] TriangleSums* triangle(const Tag& tag) {
        const Page& at = page(tag.collider);
        auto& triangles = accounts_.colliders[at.account].triangles;
        return triangles.empty() ? nullptr : &triangles[std::uint32_t(tag.feature) - at.first_feature];
    }

    [[nodiscard]] const Tariff& tariff() const { return tariff_; }

private:
    bool raise_unit(double mass);
    [[nodiscard]] const Account* find(ColliderId id) const;

    Accounts accounts_;
    std::vector<Page> pages_;  ///< By collider.
    std::uint32_t mapped_triangles_ = 0;
    Tariff tariff_;
};

}  // namespace carom::engine
