#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sim/src/measure/map_sums.hpp"
#include "sim/src/measure/sparse_sums.hpp"
#include "sim/src/measure/tally_layout.hpp"

namespace carom::engine {

/// The accounts of a world's gauged colliders.
class Tallies {
public:
    Tallies() = default;
    /// Throws `Error` if the accounts are damaged.
    Tallies(const SavedTallies& saved, std::span<const Collider> colliders);

    /// Opens an account for each collider that has come to be gauged, and closes those that no longer are.
    void update(std::span<const Collider> colliders);

    [[nodiscard]] bool empty() const { return layout_->gauged_colliders.empty(); }
    [[nodiscard]] SavedTallies saved() const;
    /// Null if all the collider's sums are zero for want of an entry.
    [[nodiscard]] const ExactTally* find(ColliderId id) const;
    /// Those that `find` finds. Both lists are in rising order.
    [[nodiscard]] std::vector<ColliderId> tallied_among(std::span<const ColliderId> ids) const;
    /// In the order of the collider's own triangles.
    [[nodiscard]] std::vector<TriangleTally> triangle_tallies(ColliderId id, const Shape& shape) const;

    /// The same object for as long as nothing in it changes.
    [[nodiscard]] const std::shared_ptr<const TallyLayout>& layout() const { return layout_; }
    [[nodiscard]] ExactTally& sums(std::uint32_t tally) { return sums_by_tally_[tally]; }
    [[nodiscard]] MapSums& map() { return map_; }

private:
    void enter(const SavedTally& tally);

    std::shared_ptr<const TallyLayout> layout_ = std::make_shared<TallyLayout>();
    SparseSums<ExactTally> sums_by_tally_;
    MapSums map_;
};

}  // namespace carom::engine
