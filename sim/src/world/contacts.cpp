// Lists a world's lasting contacts with their forces.
#include <algorithm>

#include "carom/parallel/float_mode.hpp"
#include "sim/src/contact/stage_ends.hpp"
#include "sim/src/world/state.hpp"

namespace carom {

using namespace engine;

namespace {

bool is_in_island(const ParticlesView& particles, std::size_t slot) {
    return (particles.status[slot] & status::in_island) != 0 || particles.island[slot].sleeping_island != no_index;
}

void list_cached(const ContactCache& contact_cache, const ParticlesView& particles, std::size_t slot,
                 std::vector<Contact>& contacts) {
    const ParticleId id = particles.id[slot];
    const bool in_island = is_in_island(particles, slot);
    for (const CachedContact& cached : contact_cache.of(particles, slot)) {
        if (cached.normal_force <= 0 || (!cached.pair && !in_island)) continue;
        const Vec3d normal = normalized(cast<double>(cached.normal));
        const auto [centre, radius] = cached_sphere(particles, slot, cached);
        const Vec3d point = centre - normal * radius;
        const Vec3d force = normal * double(cached.normal_force) + cast<double>(cached.tangent_force);
        contacts.push_back(!cached.pair || id < cached.other
                               ? Contact{cached.pair, id, cached.other, point, normal, force}
                               : Contact{true, cached.other, id, point, -normal, -force});
    }
}

/// Nothing is stored of a particle that only colliders carry, so this works out its next chord and reads that.
void list_supports(const Stage& stage, const ParticlesView& particles, std::size_t slot,
                   std::vector<Contact>& contacts) {
    const Ball ball = particles.ball_at(slot);
    ParticleState state = stored_state(stage, particles, slot);
    const double gap = support_gap(stage, ball, state);
    const Manifold near = touching_manifold(stage, ball, state, gap);
    SupportSolver support(stage, ball, state, near, gap);
    auto ignore = [](const auto& /*report*/) {};
    support.solve(ignore);
    support.visit_forces([&](const TaggedNearest& surface, const Vec3d& force) {
        contacts.push_back(
            {false, ball.id, surface.tag.collider, surface.surface_point(state.position), surface.normal, force});
    });
}

}  // namespace

std::vector<Contact> World::contacts() const {
    const DefaultFloatMode float_mode;
    const State& state = *state_;
    StageStore next;
    state.colliders.built(state.environment)
        .prepare_stage(settings(), time(), state.environment.time(1), settings().dt, next);

    const ParticlesView particles = state.particles.peek();
    std::vector<Contact> contacts;
    for (const std::uint32_t slot : state.particles.slots_by_id()) {
        list_cached(state.contact_cache, particles, slot, contacts);
        if (!is_in_island(particles, slot) && !particles.is_clump(slot) && !particles.supports[slot].empty()) {
            list_supports(next.stage, particles, slot, contacts);
        }
    }
    std::ranges::stable_sort(
        contacts, {}, [](const Contact& contact) { return std::tuple(contact.particle, contact.pair, contact.other); });
    return contacts;
}

}  // namespace carom
