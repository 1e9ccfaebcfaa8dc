#pragma once

#include <memory>
#include <span>
#include <vector>

#include "carom/sim/collider.hpp"
#include "sim/src/measure/map_sums.hpp"

namespace carom::engine {

/// Sums by collider, as a sparse set. A collider that nothing has touched costs no time, and four bytes at most.
template <typename Sums>
class SparseSums {
public:
    struct Entry {
        ColliderId collider = 0;
        Sums sums{};
    };

    /// The reference is valid until the next call.
    [[nodiscard]] Sums& operator[](ColliderId id) {
        if (!contains(id)) insert(id);
        return entries_[indices_[id]].sums;
    }
    [[nodiscard]] const Sums* find(ColliderId id) const {
        return contains(id) ? &entries_[indices_[id]].sums : nullptr;
    }
    [[nodiscard]] bool contains(ColliderId id) const { return id < indices_.size() && indices_[id] != no_index; }
    [[nodiscard]] std::span<const Entry> all() const { return entries_; }

    void clear() {
        for (const Entry& item : entries_) indices_[item.collider] = no_index;
        entries_.clear();
    }

private:
    [[gnu::noinline]] void insert(ColliderId id) {
        if (id >= indices_.size()) indices_.resize(id + 1, no_index);
        entries_.push_back({id});
        indices_[id] = std::uint32_t(entries_.size() - 1);
    }

    std::vector<std::uint32_t> indices_;
    std::vector<Entry> entries_;
};

/// Which colliders are gauged, and where their sums go.
struct TallyLayout {
    std::vector<ColliderId> gauged;
    std::vector<TallyLocation> locations;  ///< By collider, up to the last gauged one.
    std::uint32_t triangles = 0;           ///< Of all the maps together.

    explicit TallyLayout(std::span<const Collider> colliders = {});
    /// For a collider that is not gauged, it has no gauges and no map.
    [[nodiscard]] TallyLocation of(ColliderId id) const {
        return id < locations.size() ? locations[id] : TallyLocation{};
    }
    bool operator==(const TallyLayout&) const = default;
};

/// The exact sums of the loads on a world's gauged colliders.
class Tallies {
public:
    Tallies() = default;
    /// Throws `Error` if the saved sums are damaged.
    Tallies(const SavedTallies& saved, std::span<const Collider> colliders);

    /// Starts a tally for each collider that has become gauged, and drops those of colliders that no longer are.
    void update(std::span<const Collider> colliders);

    [[nodiscard]] bool empty() const { return layout_->gauged.empty(); }
    [[nodiscard]] SavedTallies saved() const;
    /// Null if nothing has been added to the collider's sums.
    [[nodiscard]] const ExactTally* find(ColliderId id) const { return sums_.find(id); }
    /// Those of `ids` for which `find` is not null. Both lists are in rising order.
    [[nodiscard]] std::vector<ColliderId> tallied_among(std::span<const ColliderId> ids) const;
    /// In the order of the collider's own triangles or faces.
    [[nodiscard]] std::vector<TriangleTally> triangle_tallies(ColliderId id, const Collider& collider) const;

    /// The pointer changes whenever the layout does.
    [[nodiscard]] const std::shared_ptr<const TallyLayout>& layout() const { return layout_; }
    [[nodiscard]] ExactTally& sums(ColliderId id) { return sums_[id]; }
    [[nodiscard]] MapSums& map() { return map_; }

private:
    std::shared_ptr<const TallyLayout> layout_ = std::make_shared<TallyLayout>();
    SparseSums<ExactTally> sums_;
    MapSums map_;
};

}  // namespace carom::engine
