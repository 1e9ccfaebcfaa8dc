#include "sim/src/particles/particles.hpp"

#include <algorithm>
#include <numeric>

#include "parallel/src/memory.hpp"

namespace carom::engine {
namespace {

/// The indices that sort some ids.
std::vector<std::uint32_t> order_of(std::span<const ParticleId> ids) {
    std::vector<std::uint32_t> slots(ids.size());
    std::iota(slots.begin(), slots.end(), 0);
    if (std::ranges::is_sorted(ids)) return slots;

    const auto [lowest, highest] = std::ranges::minmax(ids);
    if (highest - lowest > 4 * ids.size()) {
        std::ranges::sort(slots, {}, [&](std::uint32_t slot) { return ids[slot]; });
        return slots;
    }
    slots.assign(highest - lowest + 1, no_index);
    for (std::uint32_t slot = 0; slot < ids.size(); ++slot) slots[ids[slot] - lowest] = slot;
    std::erase(slots, no_index);
    return slots;
}

/// Whether none of the first `count` is a clump. A world then steps as if it had never had one, as its snapshot would.
bool has_none(std::span<const ClumpState> clumps, std::size_t count) {
    return std::ranges::none_of(clumps.first(std::min(count, clumps.size())),
                                [](const ClumpState& state) { return state.id.has_value(); });
}

}  // namespace

ParticlesView Particles::view() const {
    end_device_copy();
    return host_view();
}

ParticlesView Particles::peek() const {
    fetch();
    return host_view();
}

ParticlesView Particles::host_view() const {
    ParticlesView view{};
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): like a span, one view serves readers and writers.
    auto& columns = const_cast<Columns<Vector>&>(columns_);
    ParticlesView::each([](auto*& pointer, auto& column) { pointer = column.data(); }, view, columns);
    view.size = size_;
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): likewise.
    if (has_clumps()) view.clumps = const_cast<ClumpState*>(clumps_.data());
    view.shapes = shapes_.data();
    return view;
}

void Particles::set_device_copy(const DeviceCopy& device_copy) {
    device_.device_copy = &device_copy;
    device_.size = size_;
}

void Particles::changed_on_device(std::size_t size) {
    std::ranges::fill(std::span(columns_.status).subspan(size, size_ - size), status::gone);
    device_.size = size_ = size;
    device_.newer = true;
    id_order_.invalidate();
}

void Particles::fetch() const {
    if (!device_.newer) return;
    const std::scoped_lock lock(device_.fetching);
    if (!device_.newer) return;
    ParticlesView home = host_view();
    home.size = device_.size;
    device_.device_copy->fetch(home);
    device_.newer = false;
}

void Particles::end_device_copy() const {
    fetch();
    if (device_.size > 0) device_.size = 0;
}

void Particles::define_clumps(std::span<const Clump> clumps) {
    if (std::ranges::equal(clumps, definitions_)) return;
    definitions_.assign(clumps.begin(), clumps.end());
    shapes_.clear();
    for (const Clump& clump : clumps) shapes_.emplace_back(clump);
}

void Particles::reserve(std::size_t count) {
    const std::size_t before = columns_.id.size(),
                      size = (size_ + count + 2 * group_size - 1) / group_size * group_size;
    if (size <= before) return;
    const auto grow = [&](auto& column) {
        // Memory that is never touched costs nothing, and moving to new memory costs more than filling it.
        if (size > column.capacity()) column.reserve(std::min(8 * size, size + (1 << 22)));
        column.resize(size);
    };
    Columns<Vector>::each(grow, columns_);
    if (has_clumps()) grow(clumps_);
    std::fill(columns_.status.begin() + std::ptrdiff_t(before), columns_.status.end(), status::gone);
}

void Particles::append(const Particle& particle) {
    columns_.supports[size_] = {};
    columns_.contacts[size_] = {};
    columns_.island[size_] = {};
    set(size_++, particle);
    id_order_.invalidate();
}

void Particles::set(std::size_t slot, const Particle& particle) {
    if (slot < on_device()) end_device_copy();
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
    columns_.material[slot] = material_index(particle.material);
    columns_.status[slot] = status::fresh;
    if (particle.clump && !has_clumps()) clumps_.assign(columns_.id.size(), {});
    const bool was_clump = has_clumps() && clumps_[slot].id.has_value();
    if (has_clumps()) clumps_[slot] = {particle.orientation, particle.radius, particle.clump};
    if (particle.clump) columns_.radius[slot] *= shapes_[*particle.clump].extent;
    if (was_clump && !particle.clump && has_none(clumps_, size_)) clumps_.clear();
}

void Particles::close_gaps() {
    end_device_copy();
    id_order_.invalidate();
    Vector<std::uint8_t>& statuses = columns_.status;
    for (std::size_t slot = 0; slot < size_; ++slot) {
        while (slot < size_ && statuses[slot] == status::gone) {
            --size_;
            Columns<Vector>::each([&](auto& column) { column[slot] = column[size_]; }, columns_);
            if (has_clumps()) clumps_[slot] = clumps_[size_];
            statuses[size_] = status::gone;
        }
    }
    if (has_none(clumps_, size_)) clumps_.clear();
}

void Particles::reorder(std::span<const std::uint32_t> order, const Workers& workers) {
    end_device_copy();
    id_order_.invalidate();
    Reordering reordering(order, workers);
    Columns<Vector>::each([&](auto& column) { reordering.apply(column); }, columns_);
    if (has_clumps()) reordering.apply(clumps_);
}

std::span<const std::uint32_t> Particles::slots_by_id() const {
    return id_order_.get([&](std::vector<std::uint32_t>& slots) { slots = order_of({peek().id, size_}); });
}

std::optional<std::size_t> Particles::find(ParticleId id) const {
    const std::span<const std::uint32_t> slots = slots_by_id();
    const ParticleId* ids = peek().id;
    const auto found = std::ranges::lower_bound(slots, id, {}, [&](std::uint32_t slot) { return ids[slot]; });
    return found != slots.end() && ids[*found] == id ? std::optional<std::size_t>(*found) : std::nullopt;
}

}  // namespace carom::engine
