#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "carom/parallel/workers.hpp"
#include "parallel/src/buffer.hpp"

namespace carom {

/// Puts one array after another into the same order. They share one scratch copy, as fresh memory is dear.
class Reordering {
public:
    Reordering(std::span<const std::uint32_t> order, const Workers& workers) : order_(order), workers_(workers) {}

    /// Puts `part(item)` of the item that was at `order[k]` at k.
    template <typename Items, typename Range = std::identity>
    void apply(Items& items, const Range& part = {}) {
        using Moved = std::remove_cvref_t<decltype(part(items[0]))>;
        static_assert(std::is_trivially_copyable_v<Moved>);
        constexpr std::size_t grain = 1 << 13;
        room_.reset(order_.size() * sizeof(Moved));
        auto* const moved = reinterpret_cast<Moved*>(room_.data());
        const std::uint32_t* const order = order_.data();
        auto* const all = items.data();
        workers_.for_ranges(order_.size(), grain, [=](std::size_t first, std::size_t end) {
            for (std::size_t at = first; at < end; ++at) moved[at] = part(all[order[at]]);
        });
        workers_.for_ranges(order_.size(), grain, [=](std::size_t first, std::size_t end) {
            for (std::size_t at = first; at < end; ++at) part(all[at]) = moved[at];
        });
    }

private:
    std::span<const std::uint32_t> order_;
    const Workers& workers_;
    Buffer<std::byte> room_;
};

}  // namespace carom
