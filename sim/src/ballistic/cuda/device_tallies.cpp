#include "sim/src/ballistic/cuda/device_tallies.hpp"

#include <algorithm>

namespace carom::engine::cuda {

DeviceTalliesView DeviceTallies::open(Executor& executor, const Tallies& tallies) {
    if (tallies.empty()) return {};
    if (tallies.layout() == layout_) return view_;
    layout_.reset();
    const TallyLayout& layout = *tallies.layout();
    view_.copies = std::uint32_t(256 / layout.gauged_colliders.size() + 1);
    view_.maps = layout.gauged_colliders.size() * view_.copies * entry::size;
    size_ = view_.maps + std::size_t{layout.triangles} * triangle_entry::size;
    if (sums_.capacity() < size_) {
        view_.sums = sums_.reserve(executor, size_);
        discard(executor);
    }
    locations_.send(
        executor, [&](UploadBuffer& upload) { view_.locations = upload.add<TallyLocation>(layout.locations).data(); });
    layout_ = tallies.layout();
    return view_;
}

void DeviceTallies::discard(Executor& executor) {
    if (sums_.capacity() > 0) executor.clear(sums_.data(), sums_.capacity() * sizeof(ExactSum));
}

void DeviceTallies::collect(Executor& executor, Tallies& tallies) {
    if (tallies.empty()) return;
    constexpr std::size_t most_entries = 1 << 18;
    const std::size_t room = std::min(size_, most_entries);
    const CollectJob job{sums_.data(), {entries_.reserve(executor, room), room, entry_count_.reserve(executor, 1)}};
    for (bool more = true; more;) {
        executor.clear(job.entries.count, sizeof *job.entries.count);
        executor.launch(job, size_);
        const std::size_t count = executor.read(job.entries.count);
        std::vector<CollectJob::Entry> entries;
        entries_.append_to(executor, entries, std::min(count, room));
        more = count > room;

        for (const auto& [place, amount] : entries) {
            if (place < view_.maps) {
                tallies.sums(std::uint32_t(place / entry::size / view_.copies))[place % entry::size] += amount;
            } else {
                const auto within = std::uint32_t(place - view_.maps);
                tallies.map().add(within / triangle_entry::size, within % triangle_entry::size, amount);
            }
        }
    }
}

}  // namespace carom::engine::cuda
