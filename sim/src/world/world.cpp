// A world's public functions, but for the step, the contacts and snapshots. Most pass the call on to one of its parts.
#include "carom/sim/world.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

#include "carom/parallel/float_mode.hpp"
#include "carom/sim/validate.hpp"
#include "sim/src/ballistic/cuda/back_end.hpp"
#include "sim/src/measure/survey.hpp"
#include "sim/src/world/state.hpp"

namespace carom {

using namespace engine;

World::World(WorldSettings settings, Execution execution) {
    const DefaultFloatMode float_mode;
    validate(settings);
    state_ = std::make_unique<State>(State{{{std::move(settings), Workers(execution.threads)}, execution}});
    state_->particles.define_clumps(this->settings().clumps);
    state_->device = cuda::open_back_end(execution.device);
}

World::World(const World& other) {
    const DefaultFloatMode float_mode;
    // So that no reader of the other world builds or fetches anything while that is copied.
    static_cast<void>(other.state_->colliders.now(other.state_->environment));
    static_cast<void>(other.state_->particles.peek());
    state_ = std::make_unique<State>(*other.state_);
    state_->stepper.reset();
    state_->device.reset();
}

World& World::operator=(const World& other) {
    if (this != &other) *this = World(other);
    return *this;
}

World::World(World&& other) noexcept = default;
World& World::operator=(World&& other) noexcept = default;
World::~World() = default;

std::span<const Event> World::events() const { return state_->events; }
std::uint64_t World::steps() const { return state_->environment.steps; }
double World::time() const {
    const DefaultFloatMode float_mode;
    return state_->environment.time();
}
const Totals& World::totals() const { return state_->totals; }
std::span<const PhaseTime> World::phase_times() const { return state_->phase_times; }
std::uint64_t World::hash() const { return state_->particles.hash(workers()); }
const WorldSettings& World::settings() const { return state_->environment.settings; }
Execution World::execution() const { return state_->execution; }
const Workers& World::workers() const { return state_->environment.workers; }

void World::set_execution(Execution execution) {
    if (execution.device != state_->execution.device) {
        std::shared_ptr<cuda::BackEnd> opened = cuda::open_back_end(execution.device);
        state_->particles.end_device_copy();
        state_->device = std::move(opened);
    }
    if (execution.threads != state_->execution.threads) state_->environment.workers = Workers(execution.threads);
    state_->execution = execution;
}

void World::set_settings(WorldSettings settings) {
    const DefaultFloatMode float_mode;
    validate(settings);
    if (steps() > 0 && settings.dt != this->settings().dt) throw Error("dt cannot change once a step has been taken");
    const ParticlesView view = state_->particles.view();
    for (const Emitter& emitter : emitters()) validate(emitter, settings);
    for (std::size_t slot = 0; slot < view.size; ++slot) validate(view.particle_at(slot), settings);
    for (const Collider& collider : colliders()) {
        validate(collider.motion, settings);
        if (collider.material.value_or(0) >= settings.materials.size()) validate(collider, settings);
    }

    const bool has_new_box = settings.periodic != this->settings().periodic;
    const std::vector<Clump> old_clumps = std::exchange(state_->environment.settings, std::move(settings)).clumps;
    const std::vector<Clump>& clumps = this->settings().clumps;
    state_->particles.define_clumps(clumps);
    for (std::size_t slot = 0; slot < view.size; ++slot) {
        const std::optional<ClumpId> clump = view.particle_at(slot).clump;
        if (has_new_box || (clump && clumps[*clump].spheres != old_clumps[*clump].spheres))
            state_->particles.replace(slot, view.particle_at(slot), state_->environment);
        view.status[slot] = status::woken(view.status[slot]) | status::touching;
    }
    state_->colliders.invalidate();
    state_->check_against_absorbers(0, particle_count());
}

// Particles.

ParticleId World::add_particle(const Particle& particle) { return add_particles({&particle, 1}); }

ParticleId World::add_particles(std::span<const Particle> particles) {
    const DefaultFloatMode float_mode;
    const std::size_t before = particle_count();
    const ParticleId first = state_->particles.add(particles, state_->environment);
    state_->check_against_absorbers(before, particle_count());
    return first;
}

ParticleId fill(World& world, const Fill& request) {
    const DefaultFloatMode float_mode;
    return engine::fill({world.state_->environment, world.state_->colliders, world.state_->particles}, request);
}

void World::set_particle(const Particle& particle) {
    const DefaultFloatMode float_mode;
    validate(particle, settings());
    const std::size_t slot = state_->particles.slot_of(particle.id);
    state_->particles.replace(slot, particle, state_->environment);
    state_->check_against_absorbers(slot, slot + 1);
    if (particle.radius == 0) state_->particles.count_balls();
}

void World::remove_particles(std::span<const ParticleId> ids) {
    std::vector<std::size_t> slots;
    for (const ParticleId id : ids) slots.push_back(state_->particles.slot_of(id));
    for (const std::size_t slot : slots) state_->particles.view().status[slot] = status::gone;
    state_->remove_gone();
}

void World::keep_share(Share share) {
    if (share.index >= share.count) throw Error("a share's index must be less than the number of shares");
    state_->particles.share = share;
    const ParticlesView view = state_->particles.view();
    for (std::size_t slot = 0; slot < view.size; ++slot) {
        if (!share.holds(view.id[slot])) view.status[slot] = status::gone;
    }
    state_->remove_gone();
}

std::size_t World::particle_count() const { return state_->particles.size(); }
bool World::has_balls() const { return state_->particles.has_balls(); }
ParticleId World::next_id() const { return state_->particles.next_id; }
bool World::contains(ParticleId id) const { return state_->particles.find(id).has_value(); }

Particle World::particle(ParticleId id) const {
    return state_->particles.peek().particle_at(state_->particles.slot_of(id));
}

std::vector<Particle> World::particles(std::size_t first, std::size_t count) const {
    std::span<const std::uint32_t> slots = state_->particles.slots_by_id();
    slots = slots.subspan(std::min(first, slots.size()));
    slots = slots.first(std::min(count, slots.size()));
    const ParticlesView view = state_->particles.peek();
    std::vector<Particle> particles;
    particles.reserve(slots.size());
    for (const std::uint32_t slot : slots) particles.push_back(view.particle_at(slot));
    return particles;
}

std::vector<Particle> World::particles_in(const Bounds& box) const {
    const DefaultFloatMode float_mode;
    return state_->particles.overlapping(box, settings().periodic);
}

// Colliders.

ColliderId World::add_collider(Collider collider) { return add_colliders({std::move(collider)}); }
std::span<const Collider> World::colliders() const { return state_->colliders.all(); }
Transformd World::pose(ColliderId id) const {
    const DefaultFloatMode float_mode;
    return state_->colliders.pose(id, state_->environment);
}

std::span<const JointState> World::joints() const { return state_->colliders.joints(); }
const JointState& World::joint(ColliderId id) const { return state_->colliders.joint(id); }

ColliderId World::add_colliders(std::vector<Collider> colliders) {
    const DefaultFloatMode float_mode;
    const ColliderId first = state_->colliders.add(std::move(colliders), state_->environment);
    state_->check_against_absorbers(0, particle_count());
    return first;
}

void World::set_collider(ColliderId id, Collider collider) {
    const DefaultFloatMode float_mode;
    state_->colliders.set(id, std::move(collider), state_->environment);
    state_->check_against_absorbers(0, particle_count());
}

void World::set_motion(ColliderId id, Motion motion) {
    const DefaultFloatMode float_mode;
    const bool may_jump = !motion.keyframes.empty();
    state_->colliders.set_motion(id, std::move(motion), state_->environment);
    if (may_jump) state_->check_against_absorbers(0, particle_count());
}

void World::move_collider(ColliderId id, const Vec3d& position, const Quatd& rotation) {
    const DefaultFloatMode float_mode;
    state_->colliders.move(id, position, rotation, state_->environment);
}

std::optional<Touch> World::sweep(const Vec3d& from, const Vec3d& to, double radius, Mask mask, Sensors sensors) const {
    const DefaultFloatMode float_mode;
    return state_->colliders.sweep(from, to, radius, mask, sensors, state_->environment);
}

std::optional<Touch> World::nearest(const Vec3d& point, double within, Mask mask) const {
    const DefaultFloatMode float_mode;
    return state_->colliders.nearest(point, within, mask, state_->environment);
}

std::optional<ColliderId> World::solid_at(const Vec3d& point, Mask mask) const {
    const DefaultFloatMode float_mode;
    return state_->colliders.solid_at(point, mask, state_->environment);
}

// Sums.

Tally World::tally(ColliderId id) const {
    const DefaultFloatMode float_mode;
    return exact_tally({&id, 1}).rounded();
}

ExactTally World::exact_tally(std::span<const ColliderId> ids) const {
    const DefaultFloatMode float_mode;
    ExactTally total;
    for (const ColliderId id : ids) {
        state_->colliders.check(id);
        if (const ExactTally* sums = state_->tallies.find(id)) total += *sums;
    }
    return total;
}

std::vector<ColliderId> World::tallied_among(std::span<const ColliderId> ids) const {
    assert(std::ranges::is_sorted(ids));
    if (!ids.empty()) state_->colliders.check(ids.back());
    return state_->tallies.tallied_among(ids);
}

std::vector<TriangleTally> World::triangle_tallies(ColliderId id) const {
    const DefaultFloatMode float_mode;
    return state_->tallies.triangle_tallies(id, state_->colliders.check(id));
}

Survey World::survey(const std::optional<Bounds>& box) const {
    const DefaultFloatMode float_mode;
    return exact_survey(box).rounded();
}

ExactSurvey World::exact_survey(const std::optional<Bounds>& box) const {
    return engine::survey(state_->particles.peek(), box.value_or(Bounds{splat(-infinity), splat(infinity)}),
                          state_->environment);
}

// Emitters.

EmitterId World::add_emitter(Emitter emitter) {
    const DefaultFloatMode float_mode;
    validate(emitter, settings());
    if (emitter.parent) state_->colliders.check(*emitter.parent);
    state_->emitters.tables.emplace_back(emitter);
    state_->emitters.emitters.push_back(std::move(emitter));
    state_->emitters.states.emplace_back();
    return EmitterId(emitters().size() - 1);
}

void World::set_emitter(EmitterId id, Emitter emitter) {
    const DefaultFloatMode float_mode;
    if (id >= emitters().size()) throw Error(fmt::format("there is no emitter {}", id));
    validate(emitter, settings());
    if (emitter.parent) state_->colliders.check(*emitter.parent);
    state_->emitters.tables[id] = EmitterTables(emitter);
    state_->emitters.emitters[id] = std::move(emitter);
}

std::span<const Emitter> World::emitters() const { return state_->emitters.emitters; }
std::span<const EmitterState> World::emitter_states() const { return state_->emitters.states; }

}  // namespace carom
