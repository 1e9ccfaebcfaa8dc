// A world's life cycle, settings and snapshots.
#include "carom/sim/world.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "carom/sim/validate.hpp"
#include "sim/src/world/state.hpp"

namespace carom {

World::State::State(WorldSettings initial, Execution how)
    : settings(std::move(initial)), execution(how), workers(how.threads) {
    validate(settings);
    open_device(how.device);
}

World::World(WorldSettings settings, Execution execution)
    : state_(std::make_unique<State>(std::move(settings), execution)) {}

void World::load(const Snapshot& snapshot) {
    const auto require = [](bool holds, std::string_view what) {
        if (!holds) throw Error(fmt::format("the snapshot's {} are damaged", what));
    };
    State& state = *state_;
    state.steps = snapshot.steps;
    state.totals = snapshot.totals;
    add_colliders(snapshot.colliders);
    state.books = Books(snapshot.accounts, state.colliders);
    for (const Emitter& emitter : snapshot.emitters) add_emitter(emitter);
    require(snapshot.emitter_states.size() == snapshot.emitters.size(), "emitters");
    for (const EmitterState& emitter : snapshot.emitter_states) require(std::isfinite(emitter.owed), "emitters");
    state.emitter_states = snapshot.emitter_states;

    require(snapshot.status.size() == snapshot.particles.size(), "particles");
    add_particles(snapshot.particles);
    const ParticlesView particles = state.particles.view();
    for (std::size_t slot = 0; slot < particles.size; ++slot) {
        const Particle& particle = snapshot.particles[slot];
        require(particle.id < snapshot.next_id && (slot == 0 || particle.id > particles.id[slot - 1]), "particles");
        require(snapshot.status[slot] < status::gone, "particles");
        particles.id[slot] = particle.id;
        particles.status[slot] = std::uint8_t(snapshot.status[slot]);
    }
    state.next_id = snapshot.next_id;
    for (const Bond& bond : snapshot.bonds)
        state.bonds.load(particles, state.slot_of(bond.particle), bond, state.colliders.size());
    state.sleepers_stale = false;
}

World::World(const World& other) {
    static_cast<void>(other.state_->now());  // So that no reader of the other builds its scenery while that is copied.
    static_cast<void>(other.state_->particles.peek());
    state_ = std::make_unique<State>(*other.state_);
}

World::World(World&& other) noexcept = default;
World& World::operator=(const World& other) {
    if (this != &other) *this = World(other);
    return *this;
}
World& World::operator=(World&& other) noexcept = default;
World::~World() = default;

Snapshot World::snapshot() const {
    const State& state = *state_;
    Snapshot saved{state.settings,
                   state.colliders,
                   state.emitters,
                   state.emitter_states,
                   state.steps,
                   state.next_id,
                   state.totals,
                   particles(),
                   {},
                   {},
                   state.books.accounts()};
    const ParticlesView view = state.particles.peek();
    saved.status.reserve(view.size);
    saved.bonds.reserve(state.bonds.states.size());
    for (const std::uint32_t slot : state.slots_by_id()) {
        saved.status.push_back(state.sleepers_stale ? status::woken(view.status[slot]) : view.status[slot]);
        state.bonds.save(view, slot, saved.bonds);
    }
    return saved;
}

void World::restore(const Snapshot& snapshot) {
    World restored(snapshot, execution());
    restored.state_->scenery = std::move(state_->scenery);
    restored.state_->workspace.device = std::move(state_->workspace.device);
    *this = std::move(restored);
}

std::span<const Event> World::events() const { return state_->events; }
std::uint64_t World::steps() const { return state_->steps; }
double World::time() const { return state_->time_at(state_->steps); }
const Totals& World::totals() const { return state_->totals; }
std::span<const PhaseTime> World::phase_times() const { return state_->phase_times; }
const WorldSettings& World::settings() const { return state_->settings; }
Execution World::execution() const { return state_->execution; }
const Workers& World::workers() const { return state_->workers; }

void World::set_execution(Execution execution) {
    if (execution.device != state_->execution.device) state_->open_device(execution.device);
    if (execution.threads != state_->execution.threads) state_->workers = Workers(execution.threads);
    state_->execution = execution;
}

void World::set_settings(WorldSettings settings) {
    State& state = *state_;
    validate(settings);
    if (state.steps > 0 && settings.dt != state.settings.dt) throw Error("dt cannot change once a step has been taken");
    const bool boxed_anew = settings.periodic != state.settings.periodic;
    const ParticlesView particles = state.particles.view();
    for (const Emitter& emitter : state.emitters) validate(emitter, settings);
    for (std::size_t slot = 0; slot < particles.size; ++slot) validate(particles.particle_at(slot), settings);
    for (const Collider& collider : state.colliders) {
        validate(collider.motion, settings);
        if (collider.material.value_or(0) >= settings.materials.size()) validate(collider, settings);
    }

    state.settings = std::move(settings);
    for (std::size_t slot = 0; slot < particles.size; ++slot) {
        if (boxed_anew) state.particles.set(slot, state.admit(particles.particle_at(slot)));
        particles.status[slot] |= status::fresh;
    }
    state.scenery_changed();
}

EmitterId World::add_emitter(Emitter emitter) {
    state_->check(emitter);
    state_->emitter_tables.emplace_back(emitter);
    state_->emitters.push_back(std::move(emitter));
    state_->emitter_states.emplace_back();
    return EmitterId(state_->emitters.size() - 1);
}

void World::set_emitter(EmitterId id, Emitter emitter) {
    if (id >= state_->emitters.size()) throw Error(fmt::format("there is no emitter {}", id));
    state_->check(emitter);
    state_->emitter_tables[id] = EmitterTables(emitter);
    state_->emitters[id] = std::move(emitter);
}

void World::State::check(const Emitter& emitter) const {
    validate(emitter, settings);
    if (emitter.parent) check_collider_id(*emitter.parent);
}

std::span<const Emitter> World::emitters() const { return state_->emitters; }
std::span<const EmitterState> World::emitter_states() const { return state_->emitter_states; }

}  // namespace carom
