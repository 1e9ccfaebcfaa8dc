#pragma once

#include <utility>

#include "sim/src/ballistic/cuda/executor.hpp"

namespace carom::engine::cuda {

/// A world's particles on a device. They stay there until the host asks for them.
class DeviceParticles final : public DeviceCopy {
public:
    explicit DeviceParticles(Executor& executor) : executor_(executor) {}

    [[nodiscard]] const ParticlesView& view() const { return view_; }
    void fetch(const ParticlesView& host) const override { copy_slots(host, view_, 0, host.size); }

    /// Sends the particles that are new, or all of them if the host may have changed any.
    void upload(Particles& particles) {
        view_.size = particles.on_device();
        if (particles.size() > capacity_) grow(capacity_ > 0 ? particles.size() / 2 * 3 + 1 : particles.size());
        copy_slots(view_, particles.host_view(), view_.size, particles.size());
        view_.size = particles.size();
        particles.set_device_copy(*this);
    }

    /// Keeps a copy for `restore` to go back to.
    void save() {
        executor_.copy(saved_.reserve(executor_, columns_.capacity()), columns_.data(), columns_.capacity());
    }
    void restore() { executor_.copy(columns_.data(), saved_.data(), columns_.capacity()); }

    /// Moves particles from the end into the slots of the `count` that are gone.
    void close_gaps(std::size_t count) {
        const std::size_t end = std::exchange(view_.size, view_.size - count);
        if (count == 0 || view_.size == 0) return;
        std::uint32_t* const gaps = moves_.reserve(executor_, 2 * count);
        std::uint64_t* const found = move_counts_.reserve(executor_, 2);
        executor_.clear(found, 2 * sizeof *found);
        const FindGapsJob job{view_.status, view_.size, {gaps, count, found}, {gaps + count, count, found + 1}};
        executor_.launch(job, end);
        executor_.launch(MoveJob{view_, job.fillers.items, gaps}, executor_.read(found));
    }

private:
    void grow(std::size_t capacity) {
        capacity = (capacity + 255) / 256 * 256;  // So that every column is aligned.
        ParticlesView grown = view_;
        std::size_t bytes = 0;
        ParticlesView::each([&](const auto* column) { bytes += capacity * sizeof *column; }, grown);

        Array<std::byte> columns;
        std::byte* next = columns.reserve(executor_, bytes);
        const auto place = [&]<typename Item>(Item*& column) {
            column = reinterpret_cast<Item*>(next);
            next += capacity * sizeof(Item);
        };
        ParticlesView::each(place, grown);
        copy_slots(grown, view_, 0, view_.size);
        columns_ = std::move(columns);
        view_ = grown;
        capacity_ = capacity;
    }

    void copy_slots(const ParticlesView& to, const ParticlesView& from, std::size_t first, std::size_t end) const {
        const auto copy = [&](auto* target, const auto* source) {
            executor_.copy(target + first, source + first, (end - first) * sizeof *source);
        };
        if (first < end) ParticlesView::each(copy, to, from);
    }

    Executor& executor_;
    Array<std::byte> columns_, saved_;
    Array<std::uint32_t> moves_;
    Array<std::uint64_t> move_counts_;
    ParticlesView view_{};
    std::size_t capacity_ = 0;
};

}  // namespace carom::engine::cuda
