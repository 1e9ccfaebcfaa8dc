#pragma once

#include <span>
#include <vector>

#include "sim/src/measure/tally_location.hpp"

namespace carom::engine {

/// The sums of those accounts that have had an entry. The others take no time, and four bytes at most.
template <typename Sums>
class Sheets {
public:
    struct Sheet {
        std::uint32_t account = 0;
        Sums sums{};
    };

    /// The reference lasts until the next call.
    [[nodiscard]] Sums& operator[](std::uint32_t account) {
        if (!has(account)) open(account);
        return sheets_[indices_[account]].sums;
    }
    [[nodiscard]] const Sums* find(std::uint32_t account) const {
        return has(account) ? &sheets_[indices_[account]].sums : nullptr;
    }
    [[nodiscard]] std::span<const Sheet> all() const { return sheets_; }

    void clear() {
        for (const Sheet& sheet : sheets_) indices_[sheet.account] = no_index;
        sheets_.clear();
    }

private:
    [[nodiscard]] bool has(std::uint32_t account) const {
        return account < indices_.size() && indices_[account] != no_index;
    }

    [[gnu::noinline]] void open(std::uint32_t account) {
        if (account >= indices_.size()) indices_.resize(account + 1, no_index);
        sheets_.push_back({account});
        indices_[account] = std::uint32_t(sheets_.size() - 1);
    }

    std::vector<std::uint32_t> indices_;  ///< By account.
    std::vector<Sheet> sheets_;
};

}  // namespace carom::engine
