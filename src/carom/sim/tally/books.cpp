#include "carom/sim/tally/books.hpp"

#include <algorithm>
#include <cmath>

#include "carom/sim/error.hpp"
#include "carom/sim/scenery/assembly.hpp"

namespace carom::engine {
namespace {

/// The lowest feature of a shape's triangles, and how many there are from that to the highest.
std::pair<std::uint32_t, std::size_t> feature_span(const Shape& shape) {
    const auto* surface = std::get_if<shape::Surface>(&shape);
    if (surface == nullptr || surface->mesh->numbers.empty())
        return {0, std::holds_alternative<shape::Triangle>(shape) ? 0 : triangle_count(shape)};
    const std::vector<std::uint32_t>& numbers = surface->mesh->numbers;
    return {numbers.front(), numbers.back() - numbers.front() + 1};
}

void scale_sums(std::span<Fixed> sums, double factor) {
    for (Fixed& sum : sums) sum = Fixed::of(sum.value() * factor);
}

}  // namespace

Books::Books(Accounts accounts, std::span<const Collider> colliders) : accounts_(std::move(accounts)) {
    const double unit = accounts_.mass_unit;
    const bool ordered = std::ranges::is_sorted(accounts_.colliders, {}, &Account::collider);
    if (!ordered || !(unit == 0 || (unit > 0 && std::isnormal(unit))))
        throw Error("the snapshot's tallies are damaged");
    tariff_.per_mass = unit > 0 ? 1 / unit : 0;
    suit(colliders);
}

void Books::suit(std::span<const Collider> colliders) {
    std::vector<Account> before = std::move(accounts_.colliders);
    accounts_.colliders.clear();
    pages_.assign(colliders.size(), {});
    mapped_triangles_ = 0;
    for (ColliderId id = 0; id < colliders.size(); ++id) {
        if (!colliders[id].gauges.any()) continue;
        const auto [first_feature, features] = feature_span(colliders[id].shape);
        pages_[id] = {colliders[id].gauges, std::uint32_t(accounts_.colliders.size()), first_feature,
                      mapped_triangles_};

        const auto old = std::ranges::lower_bound(before, id, {}, &Account::collider);
        const bool known = old != before.end() && old->collider == id;
        Account& account = accounts_.colliders.emplace_back(known ? std::move(*old) : Account{id});
        const std::size_t mapped = colliders[id].gauges.map ? features : 0;
        if (account.triangles.size() != mapped) account.triangles.assign(mapped, {});
        mapped_triangles_ += std::uint32_t(mapped);
    }
}

bool Books::raise_unit(double mass) {
    const double unit = std::ldexp(2.0, std::max(std::ilogb(mass), -1000));
    const double factor = accounts_.mass_unit / unit;
    for (Account& account : accounts_.colliders) {
        scale_sums(std::span(account.sums).subspan(entry::mass), factor);
        for (TriangleSums& sums : account.triangles) scale_sums(std::span(sums).subspan(triangle_entry::push), factor);
    }
    accounts_.mass_unit = unit;
    tariff_.per_mass = 1 / unit;
    return true;
}

const Account* Books::find(ColliderId id) const {
    const auto found = std::ranges::lower_bound(accounts_.colliders, id, {}, &Account::collider);
    return found != accounts_.colliders.end() && found->collider == id ? &*found : nullptr;
}

Tally Books::tally(ColliderId id) const {
    const Account* account = find(id);
    if (account == nullptr) return {};
    const auto at = [&](std::size_t place) {
        return account->sums[place].value() * (place >= entry::mass ? accounts_.mass_unit : 1);
    };
    const auto vector_at = [&](std::size_t place) { return Vec3d{at(place), at(place + 1), at(place + 2)}; };
    return {.arrivals = at(entry::arrivals),
            .count = at(entry::count),
            .mass = at(entry::mass),
            .age = at(entry::age),
            .age_squared = at(entry::age_squared),
            .impulse = vector_at(entry::impulse),
            .moment = vector_at(entry::moment),
            .push = at(entry::push),
            .cutting = at(entry::cutting),
            .sliding = max(at(entry::sliding), 0.0)};
}

std::vector<TriangleTally> Books::triangle_tallies(ColliderId id, const Shape& shape) const {
    const auto [first_feature, features] = feature_span(shape);
    std::vector<TriangleTally> tallies(features > 0 ? triangle_count(shape) : 0);
    const Account* account = find(id);
    if (account == nullptr || account->triangles.size() != features) return tallies;

    const auto* surface = std::get_if<shape::Surface>(&shape);
    for (std::size_t index = 0; index < tallies.size(); ++index) {
        const TriangleSums& sums =
            account->triangles[surface != nullptr ? surface->mesh->number_of(index) - first_feature : index];
        const auto at = [&](std::size_t place) { return sums[place].value() * accounts_.mass_unit; };
        // Taking back the rest of a chord that was cut short may leave a sum a rounding error below zero.
        tallies[index] = {sums[triangle_entry::hits].value(), max(at(triangle_entry::push), 0.0),
                          at(triangle_entry::mass), at(triangle_entry::cutting), max(at(triangle_entry::sliding), 0.0)};
    }
    return tallies;
}

}  // namespace carom::engine
