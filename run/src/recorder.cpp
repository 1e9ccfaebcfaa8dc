#include "carom/run/recorder.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "carom/io/chunk_queue.hpp"
#include "carom/io/stored.hpp"

namespace carom {
namespace {

constexpr std::uint64_t default_frame_steps = 8, default_checkpoint_steps = 240;
/// Bounds the memory that the writer and any reader need.
constexpr std::size_t items_per_chunk = 16384;
/// The most work that a killed run loses, beside the step that it was in.
constexpr std::chrono::milliseconds commit_interval{500};

/// A point among most of the particles, so that single precision serves however far out they are.
Vec3d typical_position(const World& world) {
    constexpr std::size_t samples = 9;
    if (world.particle_count() == 0) return {};
    std::array<Vec3d, samples> points;
    for (std::size_t k = 0; k < samples; ++k)
        points[k] = world.particles(k * world.particle_count() / samples, 1).front().position;
    Vec3d median;
    for (const int axis : {0, 1, 2}) {
        std::ranges::sort(points, {}, [&](const Vec3d& point) { return point[axis]; });
        median[axis] = points[samples / 2][axis];
    }
    return median;
}

std::vector<FrameClump> clumps_of(const World& world) {
    std::vector<FrameClump> clumps;
    if (world.settings().clumps.empty()) return clumps;
    std::uint32_t gap = 0;
    for (std::size_t first = 0; first < world.particle_count(); first += items_per_chunk) {
        for (const Particle& particle : world.particles(first, items_per_chunk)) {
            const auto [x, y, z, w] = particle.orientation;
            if (particle.clump)
                clumps.push_back({std::exchange(gap, 0), *particle.clump, {float(x), float(y), float(z), float(w)}});
            ++gap;
        }
    }
    return clumps;
}

FrameChunk frame_of(const Run& run) {
    const World& world = run.world();
    FrameChunk frame{world.totals(), {run.named_sets().begin(), run.named_sets().end()}, typical_position(world)};
    frame.particles.resize(world.particle_count());
    world.workers().for_ranges(world.particle_count(), 512, [&](std::size_t first, std::size_t end) {
        ParticleId last_id = first > 0 ? world.particles(first - 1, 1).front().id : 0;
        for (const Particle& particle : world.particles(first, end - first)) {
            frame.particles[first++] = {particle.id - last_id,
                                        particle.material,
                                        cast<float>(particle.position - frame.origin),
                                        cast<float>(particle.velocity),
                                        cast<float>(particle.spin),
                                        float(particle.radius),
                                        float(particle.mass)};
            last_id = particle.id;
        }
    });
    frame.clumps = clumps_of(world);
    frame.joints.assign(world.joints().begin(), world.joints().end());
    return frame;
}

}  // namespace

struct Recorder::State {
    State(const std::filesystem::path& path, const Run& run, const RecordingOptions& options)
        : output(path),
          file(output, recording_format, run.world().workers()),
          filter(options.events),
          step(run.world().steps()) {
        const double dt = run.world().settings().dt;
        if (options.frame_rate) frame_steps = std::max<std::uint64_t>(steps_in(1 / *options.frame_rate, dt), 1);
        if (options.snapshot_interval)
            checkpoint_steps = std::max<std::uint64_t>(steps_in(*options.snapshot_interval, dt), 1);
    }

    template <typename Value>
    void write(ChunkKind kind, std::uint64_t first_step, const Value& value) {
        encoder.clear();
        encoder.put(value);
        for (; meshes_written < encoder.meshes().size(); ++meshes_written) {
            Encoder mesh;
            mesh.put(*encoder.meshes()[meshes_written]);
            file.write(ChunkKind::mesh, step, step, mesh.bytes());
        }
        file.write(kind, first_step, step, encoder.bytes());
    }

    void write_scene(const Scene& scene) {
        write(
            ChunkKind::scene, step,
            SceneChunk{"carom " CAROM_VERSION, physics_version, scene.file.filename().string(), scene.text,
                       scene.overrides, scene.title, scene.description, scene.duration, scene.named_sets, scene.script,
                       scene.expectations, scene.look, filter, scene.measurements, scene.sample_interval});
    }

    void write_scenery_if_changed(const World& world) {
        if (scenery && scenery->settings == world.settings() &&
            std::ranges::equal(scenery->colliders, world.colliders()) &&
            std::ranges::equal(scenery->emitters, world.emitters())) {
            return;
        }
        scenery = {world.settings(),
                   {world.colliders().begin(), world.colliders().end()},
                   {world.emitters().begin(), world.emitters().end()}};
        write(ChunkKind::scenery, step, *scenery);
    }

    void write_frame(const Run& run) {
        write_scenery_if_changed(run.world());
        file.write_soon(ChunkKind::frame, step, step, frame_of(run), run.world().particle_count());
    }

    void write_checkpoint(const Run& run) {
        write_scenery_if_changed(run.world());
        auto [world, state] = run.checkpoint();
        write(ChunkKind::checkpoint, step,
              CheckpointChunk{world.next_id, world.totals, std::move(world.emitter_states), std::move(world.particles),
                              std::move(world.status), std::move(world.contacts), std::move(state),
                              std::move(world.tallies), std::move(world.joints)});
        last_checkpoint = step;
    }

    void add_events(const Run& run) {
        for (const Event& event : run.events()) {
            if (!filter.matches(event, run.named_sets())) continue;
            if (events.empty()) first_event_step = step;
            events.push_back(event);
            if (events.size() == items_per_chunk) write_events();
        }
    }

    void write_events() {
        const std::size_t count = events.size();
        if (count == 0) return;
        file.write_soon(ChunkKind::events, first_event_step, step, std::exchange(events, {}), count);
        events.reserve(count);
    }

    /// Makes all steps so far count for a reader.
    void commit(const Run& run) {
        write_scenery_if_changed(run.world());
        write_events();
        if (hashes.empty()) hashes.push_back(last_hash);  // To commit only actions, the last step is stated again.
        write(ChunkKind::hashes, step + 1 - hashes.size(), hashes);
        last_hash = hashes.back();
        hashes.clear();
        output.flush();
        next_commit = std::chrono::steady_clock::now() + commit_interval;
    }

    OutputFile output;
    ChunkQueue file;
    Encoder encoder;
    EventFilter filter;
    std::uint64_t frame_steps = default_frame_steps, checkpoint_steps = default_checkpoint_steps;

    std::uint64_t step;
    std::uint64_t last_checkpoint = 0;
    bool acted = false;  ///< Whether an outside action has followed the last step.
    std::size_t meshes_written = 0;
    std::optional<Scenery> scenery;
    std::vector<Event> events;
    std::uint64_t first_event_step = 0;
    std::vector<std::uint64_t> hashes;
    std::uint64_t last_hash = 0;
    std::chrono::steady_clock::time_point next_commit;
};

Recorder::Recorder(const std::filesystem::path& file, const Run& run, const RecordingOptions& options) {
    if (!run.execution().keep_events) throw Error("a run must keep its events to be recorded");
    state_ = std::make_unique<State>(file, run, options);
    state_->write_scene(run.scene());
    state_->write_checkpoint(run);
    state_->write_frame(run);
    state_->hashes.push_back(run.world().hash());
    state_->commit(run);
    state_->output.show_while_writing();
}

Recorder::Recorder(Recorder&& other) noexcept = default;
Recorder& Recorder::operator=(Recorder&& other) noexcept = default;
Recorder::~Recorder() = default;

void Recorder::add_step(const Run& run) {
    State& state = *state_;
    if (run.world().steps() != state.step + 1) throw Error("a recording needs every step, one at a time");
    ++state.step;
    state.acted = false;
    state.hashes.push_back(run.world().hash());
    state.add_events(run);
    if (state.step % state.frame_steps == 0) state.write_frame(run);
    if (state.step % state.checkpoint_steps == 0) state.write_checkpoint(run);
    if (state.hashes.size() == items_per_chunk || std::chrono::steady_clock::now() >= state.next_commit)
        state.commit(run);
}

void Recorder::add_action(const Action& action) {
    state_->write(ChunkKind::action, state_->step, action);
    state_->acted = true;
}

void Recorder::finish(const Run& run) {
    OutputGroup alone;
    finish(run, alone);
    alone.commit();
}

void Recorder::finish(const Run& run, OutputGroup& group) {
    State& state = *state_;
    if (state.acted || state.step % state.frame_steps != 0) state.write_frame(run);
    // A checkpoint stands before its step's outside actions, and it is too late to take that one.
    if (!state.acted && state.last_checkpoint != state.step) state.write_checkpoint(run);
    state.commit(run);
    state.file.write(ChunkKind::end, state.step, state.step, {});
    group.add(state.output);
}

void record(const std::filesystem::path& file, Run start, std::span<const TimedAction> actions, std::uint64_t last_step,
            const RecordingOptions& options) {
    Run run = std::move(start);
    run.set_execution(run.execution().keeping_events(true));
    Recorder recorder(file, run, options);
    while (true) {
        for (const TimedAction& timed : actions_at(actions, run.world().steps())) {
            run.apply(timed.action);
            recorder.add_action(timed.action);
        }
        if (run.world().steps() >= last_step) break;
        run.advance();
        recorder.add_step(run);
    }
    recorder.finish(run);
}

}  // namespace carom
