#include "carom/sim/flight/particles.hpp"

#include <algorithm>
#include <numeric>

namespace carom::engine {

ParticlesView Particles::view() const {
    ParticlesView view{};
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): like a span, one view serves readers and writers.
    auto& columns = const_cast<Columns<Vector>&>(columns_);
    ParticlesView::each([](auto*& pointer, auto& column) { pointer = column.data(); }, view, columns);
    view.size = size_;
    return view;
}

void Particles::append(const Particle& particle) {
    if (size_ == columns_.id.size()) {
        Columns<Vector>::each([&](auto& column) { column.resize(size_ + group_size); }, columns_);
        std::fill_n(&columns_.status[size_], group_size, status::gone);
    }
    columns_.supports[size_] = {};
    columns_.bonds[size_] = {};
    set(size_++, particle);
}

void Particles::set(std::size_t slot, const Particle& particle) {
    for (int axis = 0; axis < 3; ++axis) {
        columns_.position[axis][slot] = particle.position[axis];
        columns_.velocity[axis][slot] = particle.velocity[axis];
        columns_.spin[axis][slot] = particle.spin[axis];
    }
    columns_.radius[slot] = particle.radius;
    columns_.mass[slot] = particle.mass;
    columns_.expiry[slot] = particle.expiry;
    columns_.born[slot] = particle.born;
    columns_.id[slot] = particle.id;
    columns_.mask[slot] = particle.mask;
    columns_.material[slot] = law_index(particle.material);
    columns_.status[slot] = status::fresh;
}

void Particles::close_gaps() {
    std::vector<std::uint8_t>& statuses = columns_.status;
    for (std::size_t slot = 0; slot < size_; ++slot) {
        while (slot < size_ && statuses[slot] == status::gone) {
            --size_;
            Columns<Vector>::each([&](auto& column) { column[slot] = column[size_]; }, columns_);
            statuses[size_] = status::gone;
        }
    }
}

void Particles::reorder(std::span<const std::uint32_t> order, const Workers& workers) {
    const auto gather = [&](auto& column) {
        auto sorted = column;
        workers.for_ranges(order.size(), 1 << 13, [&](std::size_t first, std::size_t end) {
            for (std::size_t slot = first; slot < end; ++slot) sorted[slot] = column[order[slot]];
        });
        column.swap(sorted);
    };
    Columns<Vector>::each(gather, columns_);
}

std::vector<std::uint32_t> Particles::slots_by_id() const {
    const std::span ids(columns_.id.data(), size_);
    std::vector<std::uint32_t> slots(size_);
    std::iota(slots.begin(), slots.end(), 0);
    if (std::ranges::is_sorted(ids)) return slots;

    const auto [lowest, highest] = std::ranges::minmax(ids);
    if (highest - lowest > 4 * size_) {
        std::ranges::sort(slots, {}, [&](std::uint32_t slot) { return ids[slot]; });
        return slots;
    }
    slots.assign(highest - lowest + 1, no_index);
    for (std::uint32_t slot = 0; slot < size_; ++slot) slots[ids[slot] - lowest] = slot;
    std::erase(slots, no_index);
    return slots;
}

}  // namespace carom::engine
