#include <algorithm>
#include <chrono>

#include "sim/src/ballistic/ballistic_stepper.hpp"
#include "sim/src/toi/toi_solver.hpp"
#include "sim/src/world/state.hpp"

namespace carom {

struct Movers {
    Solo solo;
    Bed bed;
    Traffic traffic;
};

namespace {

/// Particles that ignore each other go through up to this many steps while they are in cache.
constexpr std::uint64_t longest_run = 64;
/// Every block of them reads all those steps' stretches, so a run ends once these would crowd the cache.
constexpr std::size_t most_stretches = 4096;
/// On a GPU, they go through up to this many in one launch, and come back to have the scenery suited to them this
/// seldom.
constexpr std::uint64_t longest_launch = 256, steps_between_visits = 16'384;
/// A step is cut into no more stages than this, however small or fast its grains are.
constexpr double most_stages = 64;

/// The distance around the middle of its step that most particles need to know to be empty.
double typical_room(const ParticlesView& particles, double dt) {
    std::array<double, 32> rooms{};
    for (std::size_t k = 0; k < rooms.size(); ++k) {
        const std::size_t slot = k * particles.size / rooms.size();
        rooms[k] = particles.radius[slot] + length(particles.velocity_at(slot)) * dt / 2;
    }
    std::ranges::sort(rooms);
    return rooms[rooms.size() * 7 / 8];
}

Cull cull_of(const WorldSettings& settings, bool has_lifetimes) {
    return {settings.bounds.value_or(Bounds{}), settings.bounds.has_value(), has_lifetimes};
}

}  // namespace

void World::step(std::uint64_t count) {
    State& state = *state_;
    state.events.clear();
    if (!state.workspace.movers) state.workspace.movers = std::make_shared<Movers>();
    state.workspace.journals.open(state.workers, state.execution.keep_events);
    if (count == 0) state.prepare();
    while (count > 0) {
        state.emit(*this);
        state.prepare();
        state.open_books();
        const std::uint64_t taken = state.particles_collide() ? state.step_together() : state.step_solo(count);
        state.settle_books(taken);
        count -= taken;
        state.present.invalidate();
    }
}

template <typename Work>
void World::State::timed(Phase phase, const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    phase_times[std::size_t(phase)].seconds +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

bool World::State::emits(std::uint64_t step_count) const {
    for (EmitterId id = 0; id < emitters.size(); ++id) {
        if (may_emit(emitters[id], emitter_states[id], time_at(steps), time_at(steps + step_count))) return true;
    }
    return false;
}

void World::State::emit(World& world) {
    if (!emits(1)) return;
    timed(Phase::emit, [&] {
        update_scenery();
        if (emitters.size() > 2 && settings.particle_collisions) bound_blocks();
        try {
            for (EmitterId id = 0; id < emitters.size(); ++id) {
                carom::emit(emitters[id], emitter_tables[id], emitter_states[id], id, scenery.hierarchy(), world,
                            workers);
            }
        } catch (...) {
            workspace.blocks.clear();
            throw;
        }
        workspace.blocks.clear();  // The particles are about to move.
    });
}

void World::State::prepare() {
    update_scenery();
    wake_sleepers();
    suit_books();
    if (particles.size() > 0 && (steps >= workspace.next_fitting || particles.size() > 2 * workspace.fitted_count)) {
        scenery.suit(particles.size(), typical_room(particles.peek(), settings.dt), workers);
        workspace.next_fitting = steps + (execution.device == Device::cpu ? longest_run : steps_between_visits);
        workspace.fitted_count = particles.size();
    }
    if (execution.device != Device::cpu) load_device();
}

bool World::State::particles_collide() const {
    return settings.particle_collisions && has_balls && particles.size() > 1;
}

/// Sets the stages of the next steps, as many of them as are worth holding at once, and returns how many.
std::uint64_t World::State::trace_steps(std::uint64_t most) {
    if (workspace.stages.size() < most) workspace.stages.resize(most);
    const auto trace = [&](std::uint64_t k) {
        scenery.trace(settings, time_at(steps + k), time_at(steps + k + 1), settings.dt, workspace.stages[k]);
    };
    // Many colliders take long enough to trace for each thread to take a step.
    const std::uint64_t at_once = scenery.hierarchy().carriers().size() > 64 ? workers.count() : 1;
    std::uint64_t count = 0;
    for (std::size_t stretches = 0; count < most && stretches < most_stretches;) {
        const std::uint64_t first = count;
        count = std::min(first + at_once, most);
        workers.for_each(count - first, [&](std::size_t k) { trace(first + k); });
        for (std::uint64_t k = first; k < count; ++k) stretches += workspace.stages[k].stretches.size();
    }
    return count;
}

std::uint64_t World::State::step_solo(std::uint64_t most) {
    std::uint64_t count = std::min(most, workspace.device ? longest_launch : longest_run);
    if (emits(count) || weighs_wakeful_sleepers()) count = 1;
    timed(Phase::fly, [&] {
        count = trace_steps(count);
        const std::span stages = std::span(workspace.stages).first(count);
        const Cull cull = cull_of(settings, has_lifetimes);
        if (workspace.device) return fly_on_device(stages, cull);
        bonds.clear(particles.view());
        workspace.movers->solo.fly(stages, cull, particles.view(), workspace.journals, workers);
    });
    steps += count;
    publish();
    return count;
}

/// Takes one step, in as many stages as its lasting contacts need.
std::uint64_t World::State::step_together() {
    const double start = time_at(steps), end = time_at(steps + 1);
    for (double done = 0; done < settings.dt;) {
        const Census census = Census::of(particles.view(), workers);
        const double left = settings.dt - done;
        double stages = left / max(census.longest_stage(settings.gravity), settings.dt / most_stages);
        stages = max(stages, min(tilts_near_bed(start + done, end, census), left / settings.dt * most_stages));
        const bool last = stages <= 1 + 1e-9;
        const double duration = last ? left : left / std::ceil(stages - 1e-9);
        take_stage(start + done, last ? end : start + (done + duration), duration, census);
        done = last ? settings.dt : done + duration;
        if (last) cull();
        publish();
    }
    ++steps;
    return 1;
}

/// How many stages the colliders that turn near the bed need.
double World::State::tilts_near_bed(double from, double to, const Census& census) const {
    if (census.bed_velocities.empty() || scenery.hierarchy().carriers().empty()) return 1;
    const std::vector<Scenery::Tilter> tilters = scenery.tilters(from, to);
    if (tilters.empty()) return 1;
    const Bounds bed = census.surroundings(particles.peek(), to - from, settings.periodic, workers);
    std::size_t tilts = 1;
    for (const Scenery::Tilter& tilter : tilters) {
        if (tilter.bounds.overlaps(bed)) tilts = std::max(tilts, tilter.pieces);
    }
    return double(tilts);
}

void World::State::take_stage(double from, double to, double duration, const Census& census) {
    scenery.trace(settings, from, to, duration, workspace.stages[0]);
    Stage& stage = workspace.stages[0].stage;
    stage.stride = census.stride(settings.periodic);
    const ParticlesView view = particles.view();

    Bed& bed = workspace.movers->bed;
    bed.clear();
    if (census.leaning > 0 || !bonds.states.empty()) {
        const Bed::Context context{stage, view, bonds, workspace.journals, workers};
        timed(Phase::find_contacts, [&] { bed.find_contacts(context, census); });
        timed(Phase::solve_contacts, [&] { bed.solve(context); });
    }
    timed(Phase::fly, [&] {
        workspace.movers->traffic.fly(stage, view, bed, workspace.journals, workers);
        keep_sorted();
    });
}

/// Now and then, puts neighbours in space next to each other in memory.
void World::State::keep_sorted() {
    if (particles.size() < 1024 || workspace.stages_since_sorted++ % 32 != 0) return;
    particles.reorder(workspace.movers->traffic.spatial_order(), workers);
    id_order.invalidate();
}

void World::State::cull() {
    const Cull cull = cull_of(settings, has_lifetimes);
    if (cull.empty()) return;
    const ParticlesView view = particles.view();
    workers.for_ranges(view.size, 8192, [&](std::size_t first, std::size_t end) {
        Totals& counts = workspace.journals.mine(workers).totals;
        for (std::size_t slot = first; slot < end; ++slot) cull.apply(view, slot, time_at(steps + 1), counts);
    });
}

void World::State::publish() {
    timed(Phase::publish, [&] {
        const std::size_t first = events.size();
        // A device closes its own gaps.
        if (workspace.journals.publish(totals, events, workers) && !workspace.device) remove_gone();
        if (!scenery.renumbers()) return;
        for (Event& event : std::span(events).subspan(first))
            event.feature = scenery.number_of({event.other, event.feature});
    });
}

}  // namespace carom
