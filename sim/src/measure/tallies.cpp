#include "sim/src/measure/tallies.hpp"

#include <algorithm>
#include <bit>

#include "carom/sim/error.hpp"

namespace carom::engine {

Tallies::Tallies(const SavedTallies& saved, std::span<const Collider> colliders)
    : layout_(std::make_shared<TallyLayout>(TallyLayout::gauged_among(colliders))), map_(layout_->triangles) {
    for (const SavedTally& tally : saved) enter(tally);
}

void Tallies::update(std::span<const Collider> colliders) {
    if (TallyLayout::gauged_among(colliders) != layout_->gauged_colliders) *this = Tallies(saved(), colliders);
}

/// A map is dropped if its collider now has another number of triangles.
void Tallies::enter(const SavedTally& tally) {
    const TallyLocation* location = layout_->location(tally.collider);
    if (location == nullptr) return;
    const bool keeps_map = layout_->gauged_colliders[location->tally].triangles == tally.triangles;
    const std::size_t places = entry::size + std::size_t{tally.triangles} * triangle_entry::size;
    double bulk = 0;
    for (const auto& [place, amount] : tally.terms) {
        bulk += abs(amount);
        if (place >= places || !(bulk < 0x1p250)) throw Error("the snapshot's tallies are damaged");
        if (place < entry::size) {
            sums_by_tally_[location->tally][place].add(amount);
        } else if (keeps_map) {
            const auto within = std::uint32_t(place - entry::size);
            map_.add(location->first_triangle + within / triangle_entry::size, within % triangle_entry::size, amount);
        }
    }
}

SavedTallies Tallies::saved() const {
    SavedTallies saved;
    for (const TallyLayout::GaugedCollider& gauged : layout_->gauged_colliders) {
        SavedTally tally{gauged.collider, gauged.triangles};
        const ExactTally* sums = find(gauged.collider);
        for (std::uint32_t place = 0; sums != nullptr && place < entry::size; ++place)
            (*sums)[place].visit_terms([&](double term) { tally.terms.push_back({place, term}); });
        const std::uint32_t first = layout_->locations[gauged.collider].first_triangle;
        for (std::uint32_t index = 0; index < gauged.triangles; ++index)
            map_.append_terms(first + index, entry::size + index * triangle_entry::size, tally.terms);
        tally.terms.shrink_to_fit();
        if (!tally.terms.empty()) saved.push_back(std::move(tally));
    }
    return saved;
}

const ExactTally* Tallies::find(ColliderId id) const {
    const TallyLocation* location = layout_->location(id);
    return location != nullptr ? sums_by_tally_.find(location->tally) : nullptr;
}

std::vector<ColliderId> Tallies::tallied_among(std::span<const ColliderId> ids) const {
    std::vector<ColliderId> entered;
    // Lookups in order are cheap beside the steps of a binary search, so they are given a lead.
    if (ids.size() <= sums_by_tally_.all().size() * 4 * std::bit_width(ids.size())) {
        std::ranges::copy_if(ids, std::back_inserter(entered), [&](ColliderId id) { return find(id) != nullptr; });
        return entered;
    }
    for (const auto& item : sums_by_tally_.all()) {
        const ColliderId id = layout_->gauged_colliders[item.tally].collider;
        if (std::ranges::binary_search(ids, id)) entered.push_back(id);
    }
    std::ranges::sort(entered);
    return entered;
}

std::vector<TriangleTally> Tallies::triangle_tallies(ColliderId id, const Shape& shape) const {
    std::vector<TriangleTally> tallies(mappable_triangles(shape));
    const TallyLocation* location = layout_->location(id);
    if (location == nullptr || layout_->gauged_colliders[location->tally].triangles != tallies.size()) return tallies;
    for (std::uint32_t triangle = location->first_triangle; TriangleTally & tally : tallies)
        tally = map_.tally(triangle++);
    return tallies;
}

}  // namespace carom::engine
