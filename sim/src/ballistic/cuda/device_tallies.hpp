#pragma once

#include "sim/src/ballistic/cuda/executor.hpp"
#include "sim/src/measure/tallies.hpp"

namespace carom::engine::cuda {

/// The memory in which a device sums the loads of one launch. Between launches, all its sums are zero.
class DeviceTallies {
public:
    /// Lays the sums out to match the world's tallies.
    [[nodiscard]] DeviceTalliesView open(Executor& executor, const Tallies& tallies) {
        if (tallies.empty()) return {};
        if (tallies.layout() == layout_) return view_;
        layout_.reset();
        const auto& [gauged, locations, triangles] = *tallies.layout();
        view_.copies = std::uint32_t(256 / gauged.size() + 1);
        view_.maps = gauged.size() * view_.copies * entry::size;
        size_ = view_.maps + std::size_t{triangles} * triangle_entry::size;
        if (sums_.capacity() < size_) {
            view_.sums = sums_.reserve(executor, size_);
            discard(executor);
        }
        view_.locations = locations_.reserve(executor, locations.size());
        executor.copy(locations_.data(), locations.data(), std::span(locations).size_bytes());
        layout_ = tallies.layout();
        return view_;
    }

    /// Forgets what a launch has summed.
    void discard(Executor& executor) {
        if (sums_.capacity() > 0) executor.clear(sums_.data(), sums_.capacity() * sizeof(ExactSum));
    }

    /// Moves the sums to the world's tallies. Only those that are not zero are copied from the device.
    void collect(Executor& executor, Tallies& tallies) {
        if (tallies.empty()) return;
        const std::size_t room = std::min(size_, std::size_t{1} << 18);
        const CollectJob job{sums_.data(), {entries_.reserve(executor, room), room, count_.reserve(executor, 1)}};
        for (std::size_t count = room + 1; count > room;) {
            executor.clear(job.entries.count, sizeof *job.entries.count);
            executor.launch(job, size_);
            count = executor.read(job.entries.count);
            std::vector<CollectJob::Entry> entries;
            entries_.append_to(executor, entries, std::min(count, room));
            for (const auto& [place, amount] : entries) {
                if (place < view_.maps) {
                    tallies.sums(layout_->gauged[place / entry::size / view_.copies])[place % entry::size] += amount;
                } else {
                    const auto within = std::uint32_t(place - view_.maps);
                    tallies.map().add(within / triangle_entry::size, within % triangle_entry::size, amount);
                }
            }
        }
    }

private:
    std::shared_ptr<const TallyLayout> layout_;  ///< The one that the device has.
    Array<TallyLocation> locations_;
    DeviceTalliesView view_;
    std::size_t size_ = 0;  ///< How many sums are in use.
    Array<ExactSum> sums_;
    Array<CollectJob::Entry> entries_;
    Array<std::uint64_t> count_;
};

}  // namespace carom::engine::cuda
