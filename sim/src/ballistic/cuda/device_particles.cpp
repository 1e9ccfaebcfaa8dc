#include "sim/src/ballistic/cuda/device_particles.hpp"

namespace carom::engine::cuda {

void DeviceParticles::borrow(Particles& particles) {
    view_.size = particles.on_device();
    if (particles.size() > capacity_) grow(capacity_ > 0 ? particles.size() / 2 * 3 + 1 : particles.size());
    copy_slots(view_, particles.host_view(), view_.size, particles.size());
    view_.size = particles.size();
    particles.set_device_copy(*this);
}

void DeviceParticles::grow(std::size_t capacity) {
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

void DeviceParticles::copy_slots(const ParticlesView& to, const ParticlesView& from, std::size_t first,
                                 std::size_t end) const {
    if (first == end) return;
    const auto copy = [&](auto* target, const auto* source) {
        executor_.copy(target + first, source + first, (end - first) * sizeof *source);
    };
    ParticlesView::each(copy, to, from);
}

void DeviceParticles::save() {
    executor_.copy(saved_.reserve(executor_, columns_.capacity()), columns_.data(), columns_.capacity());
}

void DeviceParticles::restore() { executor_.copy(columns_.data(), saved_.data(), columns_.capacity()); }

void DeviceParticles::close_gaps(std::size_t count) {
    if (count == 0) return;
    const auto end = std::uint32_t(view_.size), kept = std::uint32_t(end - count);
    if (kept > 0) {
        std::uint32_t* gaps = moves_.reserve(executor_, 2 * count);
        std::uint32_t* fillers = gaps + count;
        const std::size_t moves = executor_.select({view_.status, false}, kept, end, fillers);
        if (moves > 0)
            executor_.launch(MoveJob{view_, fillers, gaps}, executor_.select({view_.status, true}, 0, kept, gaps));
    }
    view_.size = kept;
}

void DeviceParticles::fetch(const ParticlesView& home) const { copy_slots(home, view_, 0, home.size); }

}  // namespace carom::engine::cuda
