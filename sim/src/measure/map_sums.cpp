#include "sim/src/measure/map_sums.hpp"

#include <algorithm>
#include <utility>

namespace carom::engine {

constexpr std::uint16_t most_hits = 0xffff;

MapSums::MapSums(std::size_t triangles) : hits_(triangles) {
    for (auto& column : pairs_) column.resize(triangles);
}

DoubleSum<double> MapSums::get(std::uint32_t triangle, std::uint32_t place) const {
    if (place == triangle_entry::hits) return {double(hits_[triangle])};
    const auto& [high, low] = pairs_[place / 2][triangle];
    return {high[place % 2], low[place % 2]};
}

bool MapSums::set(std::uint32_t triangle, std::uint32_t place, const DoubleSum<double>& sum) {
    if (place == triangle_entry::hits) {
        if (sum.high < 0 || sum.high > most_hits) return false;
        hits_[triangle] = std::uint16_t(sum.high);
    } else {
        DoubleSum<TwoDoubles>& pair = pairs_[place / 2][triangle];
        pair.high[place % 2] = sum.high, pair.low[place % 2] = sum.low;
    }
    return true;
}

void MapSums::add(std::uint32_t triangle, std::uint32_t place, double amount) {
    if (amount == 0) return;
    const DoubleSum<double> before = get(triangle, place);
    if (DoubleSum<double> sum = before; sum.try_add(amount) && set(triangle, place, sum)) return;
    ExactSum& overflow = overflow_[triangle * triangle_entry::size + place];
    for (const double term : {before.high, before.low, amount}) overflow.add(term);
    static_cast<void>(set(triangle, place, {}));
}

void MapSums::add(std::span<const TriangleLoad> loads) {
    DoubleSum<TwoDoubles>* const impact_sums = pairs_[0].data();
    std::uint16_t* const hits = hits_.data();
    const auto prefetch_sums = [&](const TriangleLoad& load) {
        __builtin_prefetch(impact_sums + load.triangle, 1);
        __builtin_prefetch(hits + load.triangle, 1);
    };
    constexpr std::size_t ahead = 24;
    for (const TriangleLoad& load : loads.first(std::min(ahead, loads.size()))) prefetch_sums(load);
    for (std::size_t index = 0; index < loads.size(); ++index) {
        if (index + ahead < loads.size()) prefetch_sums(loads[index + ahead]);
        const TriangleLoad& load = loads[index];
        if (load.is_hit() && hits[load.triangle] < most_hits &&
            impact_sums[load.triangle].try_add(TwoDoubles{load.push, load.amount})) [[likely]] {
            ++hits[load.triangle];
            continue;
        }
        if (load.is_hit()) add(load.triangle, triangle_entry::hits, 1);
        add(load.triangle, triangle_entry::push, load.push);
        add(load.triangle, load.place, load.amount);
    }
}

void MapSums::take_from(MapSums& other) {
    for (std::uint32_t column = 0; column < pairs_.size(); ++column) {
        for (std::uint32_t triangle = 0; triangle < size(); ++triangle) {
            const auto [high, low] = std::exchange(other.pairs_[column][triangle], {});
            for (const TwoDoubles terms : {high, low}) {
                if (!any(terms != TwoDoubles{}) || pairs_[column][triangle].try_add(terms)) continue;
                add(triangle, 2 * column, terms[0]);
                add(triangle, 2 * column + 1, terms[1]);
            }
        }
    }
    for (std::uint32_t triangle = 0; triangle < size(); ++triangle)
        add(triangle, triangle_entry::hits, double(std::exchange(other.hits_[triangle], 0)));
    for (const auto& [key, sum] : std::exchange(other.overflow_, {})) overflow_[key] += sum;
}

std::optional<ExactSum> MapSums::overflow_sum(std::uint32_t triangle, std::uint32_t place) const {
    const auto found = overflow_.find(triangle * triangle_entry::size + place);
    if (found == overflow_.end()) return std::nullopt;
    ExactSum sum = found->second;
    sum.add(get(triangle, place).high);
    sum.add(get(triangle, place).low);
    return sum;
}

TriangleTally MapSums::tally(std::uint32_t triangle) const {
    const auto at = [&](std::uint32_t place) {
        const std::optional<ExactSum> sum = overflow_sum(triangle, place);
        return sum ? sum->value() : get(triangle, place).high + get(triangle, place).low;
    };
    // When a chord is cut short, the rest of its load is subtracted. That can leave a sum a rounding error below zero.
    return {at(triangle_entry::hits), max(at(triangle_entry::push), 0.0), at(triangle_entry::mass),
            at(triangle_entry::cutting), max(at(triangle_entry::sliding), 0.0)};
}

void MapSums::append_terms(std::uint32_t triangle, std::uint32_t first_place,
                           std::vector<SavedTally::Term>& terms) const {
    const auto append = [&](std::uint32_t place, double term) {
        if (term != 0) terms.push_back({first_place + place, term});
    };
    for (std::uint32_t place = 0; place < triangle_entry::size; ++place) {
        if (const std::optional<ExactSum> sum = overflow_sum(triangle, place)) {
            sum->visit_terms([&](double term) { append(place, term); });
            continue;
        }
        // Renormalises the pair into the nearest double and the remainder. Two terms always fit.
        DoubleSum<double> pair{get(triangle, place).high};
        static_cast<void>(pair.try_add(get(triangle, place).low));
        append(place, pair.high);
        append(place, pair.low);
    }
}

}  // namespace carom::engine
