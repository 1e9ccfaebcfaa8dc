#pragma once

#include <span>
#include <vector>

#include "carom/sim/flight/load.hpp"
#include "carom/sim/flight/particles.hpp"

namespace carom::engine {

// Places in `Account::sums` and in each of `Account::triangles`. All but the counts and ages are in the unit of mass,
// and come last.
namespace entry {
inline constexpr std::size_t arrivals = 0, count = 1, age = 2, age_squared = 3, mass = 4, impulse = 5, moment = 8,
                             push = 11, cutting = 12, sliding = 13;
}
namespace triangle_entry {
inline constexpr std::size_t hits = 0, push = 1, cutting = 2, sliding = 3, mass = 4;
}

using Sums = decltype(Account::sums);
using TriangleSums = decltype(Account::triangles)::value_type;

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
    [[nodiscard]] double per_mass() const { return per_mass_; }
    [[nodiscard]] const Page& page(ColliderId id) const { return pages_[id]; }
    [[nodiscard]] Sums& sums(std::size_t account) { return accounts_.colliders[account].sums; }
    [[nodiscard]] bool has_map(ColliderId id) const { return !accounts_.colliders[page(id).account].triangles.empty(); }
    /// Null if there is no map.
    [[nodiscard]] TriangleSums* triangle(const Tag& tag) {
        const Page& at = page(tag.collider);
        auto& triangles = accounts_.colliders[at.account].triangles;
        return triangles.empty() ? nullptr : &triangles[std::uint32_t(tag.feature) - at.first_feature];
    }

    /// A quantity that is in proportion to mass, as the accounts hold it.
    [[nodiscard]] Fixed massive(double value) const { return Fixed::of(value * per_mass_); }
    void add_impulse(Sums& sums, const Load& load) const {
        const Vec3d moment = cross(load.point, load.impulse);
        for (int axis = 0; axis < 3; ++axis) {
            sums[entry::impulse + axis] += massive(load.impulse[axis]);
            sums[entry::moment + axis] += massive(moment[axis]);
        }
        sums[entry::push] += massive(load.push);
    }

private:
    bool raise_unit(double mass);
    [[nodiscard]] const Account* find(ColliderId id) const;

    Accounts accounts_;
    std::vector<Page> pages_;  ///< By collider.
    std::uint32_t mapped_triangles_ = 0;
    double per_mass_ = 0;
};

}  // namespace carom::engine
