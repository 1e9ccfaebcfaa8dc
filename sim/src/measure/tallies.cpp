#include "sim/src/measure/tallies.hpp"

#include <algorithm>
#include <bit>

#include "carom/sim/error.hpp"
#include "sim/src/colliders/shapes.hpp"

namespace carom::engine {

TallyLayout::TallyLayout(std::span<const Collider> colliders) {
    for (ColliderId id = 0; id < colliders.size(); ++id) {
        const Gauges& gauges = colliders[id].gauges;
        if (!gauges.any()) continue;
        const std::uint32_t own = std::uint32_t((gauges.map ? feature_count(colliders[id].shape) : 0) +
                                                (gauges.load ? face_normals(colliders[id]).size() : 0));
        locations.resize(id);
        locations.push_back({gauges, std::uint32_t(gauged.size()), triangles, own});
        gauged.push_back(id);
        triangles += own;
    }
}

/// A saved map is dropped if its collider now has another number of triangles.
Tallies::Tallies(const SavedTallies& saved, std::span<const Collider> colliders)
    : layout_(std::make_shared<TallyLayout>(colliders)), map_(layout_->triangles) {
    for (const auto& [collider, triangles, terms] : saved) {
        const TallyLocation location = layout_->of(collider);
        if (!location.gauges.any()) continue;
        const std::size_t places = entry::size + std::size_t{triangles} * triangle_entry::size;
        double magnitude = 0;
        for (const auto& [place, amount] : terms) {
            magnitude += abs(amount);
            if (place >= places || !(magnitude < 0x1p250)) throw Error("the snapshot's tallies are damaged");
            if (place < entry::size) {
                sums_[collider][place].add(amount);
            } else if (location.triangles == triangles) {
                const auto at = std::uint32_t(place - entry::size);
                map_.add(location.first_triangle + at / triangle_entry::size, at % triangle_entry::size, amount);
            }
        }
    }
}

void Tallies::update(std::span<const Collider> colliders) {
    if (TallyLayout(colliders) != *layout_) *this = Tallies(saved(), colliders);
}

SavedTallies Tallies::saved() const {
    SavedTallies saved;
    for (const ColliderId id : layout_->gauged) {
        const TallyLocation& location = layout_->locations[id];
        SavedTally tally{id, location.triangles};
        const ExactTally* sums = find(id);
        for (std::uint32_t place = 0; sums != nullptr && place < entry::size; ++place)
            (*sums)[place].visit_terms([&](double term) { tally.terms.push_back({place, term}); });
        for (std::uint32_t index = 0; index < location.triangles; ++index)
            map_.append_terms(location.first_triangle + index, entry::size + index * triangle_entry::size, tally.terms);
        tally.terms.shrink_to_fit();
        if (!tally.terms.empty()) saved.push_back(std::move(tally));
    }
    return saved;
}

std::vector<ColliderId> Tallies::tallied_among(std::span<const ColliderId> ids) const {
    std::vector<ColliderId> found;
    // This goes through the shorter list, but favours `ids`: a look-up is much cheaper than a binary search.
    if (ids.size() <= sums_.all().size() * 4 * std::bit_width(ids.size())) {
        std::ranges::copy_if(ids, std::back_inserter(found), [&](ColliderId id) { return sums_.contains(id); });
        return found;
    }
    for (const auto& [id, sums] : sums_.all()) {
        if (std::ranges::binary_search(ids, id)) found.push_back(id);
    }
    std::ranges::sort(found);
    return found;
}

std::vector<TriangleTally> Tallies::triangle_tallies(ColliderId id, const Collider& collider) const {
    std::vector<TriangleTally> tallies(feature_count(collider.shape) + face_normals(collider).size());
    const TallyLocation location = layout_->of(id);
    if (location.triangles != tallies.size()) return tallies;
    std::ranges::generate(tallies, [&, next = location.first_triangle]() mutable { return map_.tally(next++); });
    return tallies;
}

}  // namespace carom::engine
