#include "sim/src/particles/particle_set.hpp"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "carom/math/geometry.hpp"
#include "carom/sim/error.hpp"
#include "carom/sim/limits.hpp"
#include "carom/sim/validate.hpp"

namespace carom::engine {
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

Particle ParticleSet::admit(Particle particle, const Environment& environment) {
    const double density = environment.settings.materials[particle.material.value_or(0)].density;
    if (particle.clump && particle.radius == 0) particle.radius = clump_shapes()[*particle.clump].own_radius;
    // A restored orientation must keep its bits.
    if (abs(dot(particle.orientation, particle.orientation) - 1) > 1e-12)
        particle.orientation = normalized(particle.orientation);
    if (particle.mass == 0) particle.mass = particle.radius > 0 ? density * ball_volume(particle.radius) : 1;
    if (particle.radius == 0) particle.spin = {};
    for (int axis = 0; axis < 3; ++axis) {
        const double period = environment.settings.periodic[axis];
        double& at = particle.position[axis];
        // The step may leave a particle a rounding error outside the box, and a restored one must stay there.
        if (period > 0 && abs(at / period - 0.5) > 0.5 + 0x1p-40) at -= period * std::floor(at / period);
    }
    if (!(particle.born < environment.time())) particle.born = environment.time();
    has_balls_ |= particle.radius > 0;
    has_lifetimes_ |= particle.expiry < infinity;
    return particle;
}

ParticleId ParticleSet::add(std::span<const Particle> particles, const Environment& environment) {
    if (particles.size() > limits::particles - size())
        throw Error(fmt::format("a world holds at most {} particles", limits::particles));
    if (particles.size() >= no_index - next_id)
        throw Error(fmt::format("all {} particle ids have been used", no_index));
    for (const Particle& particle : particles) validate(particle, environment.settings);

    const ParticleId first = next_id;
    reserve(particles.size());
    for (Particle particle : particles) {
        particle.id = next_id++;
        if (share.holds(particle.id)) append(admit(particle, environment));
    }
    return first;
}

void ParticleSet::add_unborn(std::span<const Particle> particles, const Environment& environment) {
    const std::size_t first_slot = size();
    const ParticleId first_id = add(particles, environment);
    const ParticlesView all = host_view();
    for (std::size_t slot = first_slot; slot < all.size; ++slot) {
        const double born = particles[all.id[slot] - first_id].born;
        if (born <= environment.time()) continue;
        all.born[slot] = born;
        all.status[slot] = status::pending;
    }
}

void ParticleSet::replace(std::size_t slot, const Particle& particle, const Environment& environment) {
    set(slot, admit(particle, environment));
}

void ParticleSet::mark_unchecked(std::size_t first, std::size_t end) {
    if (first == end) return;
    for (std::uint8_t& flags : std::span(view().status + first, end - first)) flags |= status::pending;
    has_unchecked = true;
}

void ParticleSet::count_balls() {
    const std::span radii(peek().radius, size());
    has_balls_ = has_balls_ && std::ranges::any_of(radii, [](double radius) { return radius > 0; });
}

std::size_t ParticleSet::slot_of(ParticleId id) const {
    const std::optional<std::size_t> slot = find(id);
    if (!slot) throw Error(fmt::format("there is no particle {}", id));
    return *slot;
}

std::vector<Bounds> ParticleSet::block_bounds(const Workers& workers) const {
    const ParticlesView all = peek();
    std::vector<Bounds> blocks(all.size / block_size);
    workers.for_each(blocks.size(), [&](std::size_t block) {
        Bounds bounds;
        for (std::size_t slot = block * block_size; slot < (block + 1) * block_size; ++slot)
            bounds.include(bounds_at(all, slot));
        blocks[block] = bounds;
    });
    return blocks;
}

std::vector<Particle> ParticleSet::overlapping(const Bounds& box, const Vec3d& periodic,
                                               std::span<const Bounds> blocks) const {
    const ParticlesView all = peek();
    std::vector<Particle> found;
    for (std::size_t block = 0; block * block_size < all.size; ++block) {
        if (block < blocks.size() && !some_image_overlaps(blocks[block], box, periodic)) continue;
        for (std::size_t slot = block * block_size; slot < std::min(all.size, (block + 1) * block_size); ++slot) {
            if (some_image_overlaps(bounds_at(all, slot), box, periodic)) found.push_back(all.particle_at(slot));
        }
    }
    std::ranges::sort(found, {}, &Particle::id);
    return found;
}

std::uint64_t ParticleSet::hash(const Workers& workers) const {
    // A sum of one hash a particle does not depend on their order in memory.
    const ParticlesView all = peek();
    std::atomic<std::uint64_t> total = 0;
    workers.for_ranges(all.size, 4096, [&](std::size_t first, std::size_t end) {
        std::uint64_t sum = 0;
        for (std::size_t slot = first; slot < end; ++slot) {
            static_assert(std::endian::native == std::endian::little);
            const auto [x, y, z] = all.position_at(slot);
            const auto [vx, vy, vz] = all.velocity_at(slot);
            const auto [wx, wy, wz] = all.spin_at(slot);
            const std::array state{x, y, z, vx, vy, vz, wx, wy, wz, all.radius[slot], all.mass[slot]};
            sum += XXH3_64bits_withSeed(state.data(), sizeof state, all.id[slot]);
            if (all.is_clump(slot))
                sum += XXH3_64bits_withSeed(&all.clumps[slot].orientation, sizeof(Quatd), all.id[slot]);
        }
        total += sum;
    });
    return total;
}

}  // namespace carom::engine
