#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "carom/parallel/float_mode.hpp"
#include "carom/sim/limits.hpp"
#include "sim/src/world/state.hpp"

namespace carom {

using namespace engine;

Snapshot World::snapshot() const {
    const DefaultFloatMode float_mode;
    const State& state = *state_;
    Snapshot saved{settings(),
                   {colliders().begin(), colliders().end()},
                   state.emitters.emitters,
                   state.emitters.states,
                   steps(),
                   next_id(),
                   state.totals,
                   particles(),
                   {},
                   {},
                   state.tallies.saved(),
                   {joints().begin(), joints().end()}};
    const ParticlesView view = state.particles.peek();
    saved.status.reserve(view.size);
    saved.contacts.reserve(state.contact_cache.contacts.size());
    for (const std::uint32_t slot : state.particles.slots_by_id()) {
        saved.status.push_back(state.colliders.supports_changed ? status::woken(view.status[slot]) : view.status[slot]);
        state.contact_cache.save(view, slot, saved.contacts);
    }
    return saved;
}

void World::load(const Snapshot& snapshot) {
    const DefaultFloatMode float_mode;
    const auto require = [](bool holds, std::string_view what) {
        if (!holds) throw Error(fmt::format("the snapshot's {} are damaged", what));
    };
    State& state = *state_;
    state.environment.steps = snapshot.steps;
    state.totals = snapshot.totals;
    add_colliders(snapshot.colliders);
    const auto is_sound = [](const JointState& saved, const JointState& own) {
        return saved.collider == own.collider &&
               max_norm(Vec3d{saved.travel, saved.speed, saved.lag}) <= limits::magnitude &&
               std::isfinite(saved.travel + saved.speed + saved.lag) && saved.catch_up >= 0 && saved.longest_stage > 0;
    };
    require(std::ranges::equal(snapshot.joints, joints(), is_sound), "joints");
    state.colliders.set_joints(snapshot.joints);
    state.colliders.supports_changed = false;
    state.tallies = Tallies(snapshot.tallies, colliders());

    for (const Emitter& emitter : snapshot.emitters) add_emitter(emitter);
    require(snapshot.emitter_states.size() == snapshot.emitters.size(), "emitters");
    for (const EmitterState& emitter : snapshot.emitter_states) require(std::isfinite(emitter.owed), "emitters");
    state.emitters.states = snapshot.emitter_states;

    require(snapshot.status.size() == snapshot.particles.size(), "particles");
    add_particles(snapshot.particles);
    const ParticlesView view = state.particles.view();
    for (std::size_t slot = 0; slot < view.size; ++slot) {
        const Particle& particle = snapshot.particles[slot];
        require(particle.id < snapshot.next_id && (slot == 0 || particle.id > view.id[slot - 1]), "particles");
        require(snapshot.status[slot] <= 0xff && (snapshot.status[slot] & (status::gone | status::solved)) == 0,
                "particles");
        view.id[slot] = particle.id;
        view.status[slot] = std::uint8_t(snapshot.status[slot]);
        state.particles.has_unchecked |= (view.status[slot] & status::pending) != 0;
    }
    state.particles.next_id = snapshot.next_id;
    for (const SavedContact& contact : snapshot.contacts)
        state.contact_cache.load(view, state.particles.slot_of(contact.particle), contact, colliders().size());
}

void World::restore(const Snapshot& snapshot) {
    World restored(snapshot, execution());
    restored.state_->colliders.reuse(std::move(state_->colliders));
    restored.state_->device = std::move(state_->device);
    *this = std::move(restored);
}

}  // namespace carom
