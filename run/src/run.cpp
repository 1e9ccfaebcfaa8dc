#include "carom/run/run.hpp"

#include <algorithm>

#include "carom/parallel/float_mode.hpp"
#include "run/src/changes.hpp"

namespace carom {
namespace {

RunState state_at_start(const Scene& scene) {
    return {.entries = std::vector<ScriptEntryState>(scene.script.size()),
            .named_sets = std::vector<IdRange>(scene.named_sets.size())};
}

RunState state_for(const Scene& scene, RunState state) {
    if (state.entries.size() != scene.script.size() || state.named_sets.size() != scene.named_sets.size()) {
        throw Error("the checkpoint belongs to another scene");
    }
    return state;
}

bool has_more_to_give(const Emitter& emitter, const EmitterState& state, double time) {
    if (!emitter.enabled) return false;
    const bool flows = (emitter.rate > 0 || emitter.mass_rate > 0) && time < emitter.stop;
    return flows || state.waiting > 0 || (emitter.burst > 0 && !state.burst_done);
}

bool brings_particles(const Action& action) {
    const auto* change = std::get_if<action::SwitchEmitter>(&action);
    return (change != nullptr && change->on) || std::holds_alternative<action::AddParticles>(action);
}

bool all_slower_than(double speed, const World& world) {
    // If the particles still move, the first few usually show it, so they are fetched in batches that start small.
    std::size_t count = 32;
    for (std::size_t first = 0; first < world.particle_count(); first += count) {
        count = std::min<std::size_t>(2 * count, 8192);
        for (const Particle& particle : world.particles(first, count)) {
            if (length_squared(particle.velocity) > square(speed)) return false;
        }
    }
    return true;
}

}  // namespace

Run::Run(std::shared_ptr<const Scene> scene, Execution execution)
    : scene_(std::move(scene)),
      execution_(execution),
      state_(state_at_start(*scene_)),
      warnings_(scene_->warnings),
      world_(build_world(*scene_, state_, execution, warnings_)) {
    watch_triggers();
    apply_due_actions();
    world_.step(0);
}

Run::Run(Scene scene, Execution execution) : Run(std::make_shared<const Scene>(std::move(scene)), execution) {}

Run::Run(std::shared_ptr<const Scene> scene, Checkpoint checkpoint, Execution execution)
    : scene_(std::move(scene)),
      execution_(execution),
      state_(state_for(*scene_, std::move(checkpoint.run))),
      world_(checkpoint.world, execution) {}

void Run::restore(Checkpoint checkpoint) {
    RunState state = state_for(*scene_, std::move(checkpoint.run));
    world_.restore(checkpoint.world);
    state_ = std::move(state);
}

std::uint64_t Run::advance(std::uint64_t most) {
    const bool keep_events = execution_.keep_events || watches_events();
    if (keep_events != world_.execution().keep_events) world_.set_execution(execution_.keeping_events(keep_events));

    const std::uint64_t count = std::max<std::uint64_t>(std::min(most, steps_to_next_action()), 1);
    world_.step(count);
    watch_triggers();
    apply_due_actions();
    return count;
}

void Run::advance_to(std::uint64_t step) {
    // Events are held in memory until `advance` returns, so a run that keeps them takes one step a call.
    const std::uint64_t most = execution_.keep_events ? 1 : endless;
    while (world_.steps() < step && !stopped()) advance(std::min(most, step - world_.steps()));
}

void Run::apply(const Action& action) { apply_action(action, world_, state_); }

std::uint64_t Run::last_step() const { return steps_in(scene_->duration, world_.settings().dt); }

void Run::set_execution(Execution execution) {
    world_.set_execution(execution);
    execution_ = execution;
}

std::uint64_t Run::steps_to_next_action() const {
    std::uint64_t next = endless;
    for (const ScriptEntryState& entry : state_.entries) {
        if (!entry.finished) return 1;
        if (!entry.due.empty()) next = std::min(next, entry.due.front().step);
    }
    return next - std::min(next, world_.steps());
}

bool Run::watches_events() const {
    for (std::size_t entry = 0; entry < state_.entries.size(); ++entry) {
        if (!state_.entries[entry].finished && std::holds_alternative<trigger::OnEvent>(scene_->script[entry].trigger))
            return true;
    }
    return false;
}

bool Run::particles_are_to_come() const {
    for (std::size_t id = 0; id < world_.emitters().size(); ++id) {
        if (has_more_to_give(world_.emitters()[id], world_.emitter_states()[id], world_.time())) return true;
    }
    for (std::size_t entry = 0; entry < state_.entries.size(); ++entry) {
        if (!state_.entries[entry].due.empty() && brings_particles(scene_->script[entry].action)) return true;
    }
    return false;
}

void Run::watch(const trigger::Time& trigger, std::size_t entry) { schedule(entry, trigger.time); }

void Run::watch(const trigger::OnEvent& trigger, std::size_t entry) {
    ScriptEntryState& state = state_.entries[entry];
    for (const Event& event : world_.events()) {
        if (!trigger.filter.matches(event, state_.named_sets) || ++state.count < trigger.nth) continue;
        const bool reversed = event.pair && !(trigger.filter.particle.is_particle(event.particle, state_.named_sets) &&
                                              trigger.filter.other.is_particle(event.other, state_.named_sets));
        schedule(entry, event.time, reversed ? event.other : event.particle);
        if (trigger.nth != 0) return;
    }
    state.finished = world_.time() > trigger.filter.before;
}

void Run::watch(const trigger::NoneLeft& trigger, std::size_t entry) {
    if (world_.steps() < steps_in(trigger.after, world_.settings().dt)) return;
    if (world_.particle_count() == 0 && !particles_are_to_come()) schedule(entry, world_.time());
}

void Run::watch(const trigger::AllRest& trigger, std::size_t entry) {
    const double dt = world_.settings().dt;
    if (world_.steps() < steps_in(trigger.after, dt)) return;
    std::uint64_t& count = state_.entries[entry].count;
    count = !particles_are_to_come() && all_slower_than(trigger.speed, world_) ? count + 1 : 0;
    // A ball that is released from rest is still for an instant, so even with a `hold` of 0, rest must last for a whole
    // step.
    if (count > std::max<std::uint64_t>(steps_in(trigger.hold, dt), 1)) schedule(entry, world_.time());
}

void Run::schedule(std::size_t entry, double time, ParticleId particle) {
    state_.entries[entry].finished = true;
    state_.entries[entry].due.push_back({steps_in(time + scene_->script[entry].delay, world_.settings().dt), particle});
}

void Run::watch_triggers() {
    const DefaultFloatMode float_mode;
    // Times and events are checked before conditions, as a condition asks whether any triggered action will still add
    // particles.
    for (const bool conditions : {false, true}) {
        for (std::size_t entry = 0; entry < state_.entries.size(); ++entry) {
            if (state_.entries[entry].finished) continue;
            const Trigger& trigger = scene_->script[entry].trigger;
            const bool is_condition =
                std::holds_alternative<trigger::NoneLeft>(trigger) || std::holds_alternative<trigger::AllRest>(trigger);
            if (is_condition == conditions) std::visit([&](const auto& kind) { watch(kind, entry); }, trigger);
        }
    }
}

void Run::apply_due_actions() {
    for (std::size_t index = 0; index < state_.entries.size(); ++index) {
        const ScriptEntry& entry = scene_->script[index];
        std::vector<ScriptEntryState::Due>& due = state_.entries[index].due;
        const auto later = std::ranges::find_if(due, [&](const auto& item) { return item.step > world_.steps(); });
        if (later == due.begin()) continue;
        const std::vector<ScriptEntryState::Due> now(due.begin(), later);
        due.erase(due.begin(), later);
        for (const ScriptEntryState::Due& item : now) {
            blame(entry.place, [&] { apply_action(entry.action, world_, state_, item.particle); });
        }
    }
}

}  // namespace carom
