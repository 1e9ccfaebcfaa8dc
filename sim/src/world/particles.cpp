// Adding, changing and reading a world's particles.
#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "carom/sim/limits.hpp"
#include "carom/sim/validate.hpp"
#include "sim/src/world/state.hpp"

namespace carom {
namespace {

constexpr std::size_t block_size = 128;

Bounds bounds_at(const ParticlesView& particles, std::size_t slot) {
    return Bounds{particles.position_at(slot), particles.position_at(slot)}.grown(particles.radius[slot]);
}

/// Whether `bounds`, moved by some whole periods, overlaps `box`.
bool some_image_overlaps(const Bounds& bounds, const Bounds& box, const Vec3d& periodic) {
    for (int axis = 0; axis < 3; ++axis) {
        const double period = periodic[axis], short_of = box.low[axis] - bounds.high[axis];
        if (period == 0 && short_of > 0) return false;
        const double shift = period > 0 ? period * std::ceil(short_of / period) : 0;
        if (bounds.low[axis] + shift > box.high[axis]) return false;
    }
    return true;
}

}  // namespace

std::span<const std::uint32_t> World::State::slots_by_id() const {
    return id_order.get([&](std::vector<std::uint32_t>& slots) { slots = particles.slots_by_id(); });
}

std::optional<std::size_t> World::State::find(ParticleId id) const {
    const std::span<const std::uint32_t> slots = slots_by_id();
    const ParticleId* ids = particles.peek().id;
    const auto found = std::ranges::lower_bound(slots, id, {}, [&](std::uint32_t slot) { return ids[slot]; });
    return found != slots.end() && ids[*found] == id ? std::optional<std::size_t>(*found) : std::nullopt;
}

std::size_t World::State::slot_of(ParticleId id) const {
    const std::optional<std::size_t> slot = find(id);
    if (!slot) throw Error(fmt::format("there is no particle {}", id));
    return *slot;
}

Particle World::State::admit(Particle particle) {
    const double density = settings.materials[particle.material.value_or(0)].density;
    if (particle.mass == 0) particle.mass = particle.radius > 0 ? density * ball_volume(particle.radius) : 1;
    if (particle.radius == 0) particle.spin = {};
    for (int axis = 0; axis < 3; ++axis) {
        const double period = settings.periodic[axis];
        double& at = particle.position[axis];
        // The step may leave a particle a rounding error outside the box, and a restored one must stay there.
        if (period > 0 && abs(at / period - 0.5) > 0.5 + 0x1p-40) at -= period * std::floor(at / period);
    }
    if (!(particle.born < time_at(steps))) particle.born = time_at(steps);
    has_balls |= particle.radius > 0;
    has_lifetimes |= particle.expiry < infinity;
    return particle;
}

void World::State::remove_gone() {
    bonds.forget_gone(particles.view());
    particles.close_gaps();
    id_order.invalidate();
    count_balls();
}

void World::State::count_balls() {
    const std::span radii(particles.peek().radius, particles.size());
    has_balls = has_balls && std::ranges::any_of(radii, [](double radius) { return radius > 0; });
}

bool World::has_balls() const { return state_->has_balls; }

ParticleId World::add_particle(const Particle& particle) { return add_particles({&particle, 1}); }

ParticleId World::add_particles(std::span<const Particle> particles) {
    State& state = *state_;
    if (particles.size() > limits::particles - state.particles.size()) {
        throw Error(fmt::format("a world holds at most {} particles", limits::particles));
    }
    if (particles.size() >= no_index - state.next_id)
        throw Error(fmt::format("all {} particle ids have been used", no_index));
    for (const Particle& particle : particles) validate(particle, state.settings);

    const ParticleId first = state.next_id;
    state.particles.reserve(particles.size());
    for (Particle particle : particles) {
        particle.id = state.next_id++;
        if (state.share.holds(particle.id)) state.particles.append(state.admit(particle));
    }
    state.id_order.invalidate();
    return first;
}

void World::set_particle(const Particle& particle) {
    validate(particle, state_->settings);
    const std::size_t slot = state_->slot_of(particle.id);
    state_->particles.set(slot, state_->admit(particle));
    if (particle.radius == 0) state_->count_balls();
}

void World::remove_particles(std::span<const ParticleId> ids) {
    std::vector<std::size_t> slots;
    for (const ParticleId id : ids) slots.push_back(state_->slot_of(id));
    for (const std::size_t slot : slots) state_->particles.view().status[slot] = status::gone;
    state_->remove_gone();
}

void World::keep_share(Share share) {
    if (share.index >= share.count) throw Error("a share's index must be less than the number of shares");
    state_->share = share;
    const ParticlesView view = state_->particles.view();
    for (std::size_t slot = 0; slot < view.size; ++slot) {
        if (!share.holds(view.id[slot])) view.status[slot] = status::gone;
    }
    state_->remove_gone();
}

std::size_t World::particle_count() const { return state_->particles.size(); }
ParticleId World::next_id() const { return state_->next_id; }
bool World::contains(ParticleId id) const { return state_->find(id).has_value(); }
Particle World::particle(ParticleId id) const { return state_->particles.peek().particle_at(state_->slot_of(id)); }

std::vector<Particle> World::particles(std::size_t first, std::size_t count) const {
    std::span<const std::uint32_t> slots = state_->slots_by_id();
    slots = slots.subspan(std::min(first, slots.size()));
    slots = slots.first(std::min(count, slots.size()));
    const ParticlesView view = state_->particles.peek();
    std::vector<Particle> particles;
    particles.reserve(slots.size());
    for (const std::uint32_t slot : slots) particles.push_back(view.particle_at(slot));
    return particles;
}

void World::State::bound_blocks() {
    const ParticlesView view = particles.peek();
    workspace.blocks.assign(view.size / block_size, {});
    workers.for_each(workspace.blocks.size(), [&](std::size_t block) {
        Bounds bounds;
        for (std::size_t slot = block * block_size; slot < (block + 1) * block_size; ++slot)
            bounds.include(bounds_at(view, slot));
        workspace.blocks[block] = bounds;
    });
}

std::vector<Particle> World::particles_in(const Bounds& box) const {
    const ParticlesView view = state_->particles.peek();
    const std::vector<Bounds>& blocks = state_->workspace.blocks;
    const Vec3d periodic = state_->settings.periodic;
    const auto reaches = [&](const Bounds& bounds) { return some_image_overlaps(bounds, box, periodic); };
    std::vector<Particle> particles;
    for (std::size_t block = 0; block * block_size < view.size; ++block) {
        if (block < blocks.size() && !reaches(blocks[block])) continue;
        for (std::size_t slot = block * block_size; slot < std::min(view.size, (block + 1) * block_size); ++slot) {
            if (reaches(bounds_at(view, slot))) particles.push_back(view.particle_at(slot));
        }
    }
    std::ranges::sort(particles, {}, &Particle::id);
    return particles;
}

std::uint64_t World::hash() const {
    // A sum of one hash a particle does not depend on their order in memory.
    const ParticlesView view = state_->particles.peek();
    std::atomic<std::uint64_t> total = 0;
    state_->workers.for_ranges(view.size, 4096, [&](std::size_t first, std::size_t end) {
        std::uint64_t sum = 0;
        for (std::size_t slot = first; slot < end; ++slot) {
            static_assert(std::endian::native == std::endian::little);
            const auto [x, y, z] = view.position_at(slot);
            const auto [vx, vy, vz] = view.velocity_at(slot);
            const auto [wx, wy, wz] = view.spin_at(slot);
            const std::array state{x, y, z, vx, vy, vz, wx, wy, wz, view.radius[slot], view.mass[slot]};
            sum += XXH3_64bits_withSeed(state.data(), sizeof state, view.id[slot]);
        }
        total += sum;
    });
    return total;
}

}  // namespace carom
