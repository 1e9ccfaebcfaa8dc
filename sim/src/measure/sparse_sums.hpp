#pragma once

#include <span>
#include <vector>

#include "sim/src/measure/tally_location.hpp"

namespace carom::engine {

/// The sums of those accounts that have had an entry. The others take no time, and four bytes at most.
template <typename Sums>
class SparseSums {
public:
    struct Entry {
        std::uint32_t tally = 0;
        Sums sums{};
    };

    /// The reference lasts until the next call.
    [[nodiscard]] Sums& operator[](std::uint32_t tally) {
        if (!has(tally)) open(tally);
        return sums_by_tally_[indices_[tally]].sums;
    }
    [[nodiscard]] const Sums* find(std::uint32_t tally) const {
        return has(tally) ? &sums_by_tally_[indices_[tally]].sums : nullptr;
    }
    [[nodiscard]] std::span<const Entry> all() const { return sums_by_tally_; }

    void clear() {
        for (const Entry& item : sums_by_tally_) indices_[item.tally] = no_index;
        sums_by_tally_.clear();
    }

private:
    [[nodiscard]] bool has(std::uint32_t tally) const { return tally < indices_.size() && indices_[tally] != no_index; }

    [[gnu::noinline]] void open(std::uint32_t tally) {
        if (tally >= indices_.size()) indices_.resize(tally + 1, no_index);
        sums_by_tally_.push_back({tally});
        indices_[tally] = std::uint32_t(sums_by_tally_.size() - 1);
    }

    std::vector<std::uint32_t> indices_;  ///< By account.
    std::vector<Entry> sums_by_tally_;
};

}  // namespace carom::engine
