#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "app/src/command.hpp"
#include "app/src/outputs.hpp"
#include "app/src/progress.hpp"
#include "carom/run/recorder.hpp"
#include "carom/run/replay.hpp"
#include "carom/run/step_batcher.hpp"

namespace carom::app {
namespace {

struct RunOptions {
    std::string input, record, device = "cpu";
    std::vector<std::string> overrides;
    std::optional<double> duration;
    RecordingOptions recording;
    bool filter_recording = false;
    OutputOptions outputs;
};

void check_run_options(const RunOptions& options) {
    if (!(options.recording.frame_rate.value_or(0) >= 0)) throw Error("--frame-rate must be 0 or more");
    if (!(options.recording.snapshot_interval.value_or(1) > 0))
        throw Error("--snapshot-interval must be greater than 0");
    if (options.record == "-") throw Error("--record needs a file");
    const bool tunes_recording =
        options.recording.frame_rate || options.recording.snapshot_interval || options.filter_recording;
    if (tunes_recording && options.record.empty()) throw Error("the options for recordings need --record");
}

/// The end of a recording, as a run that goes on to the scene's duration.
Run continued(const std::filesystem::path& file, std::span<const std::string> overrides, Execution execution) {
    const Recording recording(file);
    recording.verify();
    auto scene = std::make_shared<Scene>(*recording.scene());
    for (const std::string& assignment : overrides) {
        if (!assignment.starts_with("world.duration="))
            throw InputError({"--set " + assignment}, "only world.duration can change when a recording is continued");
        scene->duration = parse_scene("", file, {&assignment, 1}).duration;
    }
    if (steps_in(scene->duration, recording.dt()) <= recording.last_step()) {
        throw InputError(
            {file.string()},
            fmt::format(
                "the recording already reaches {:g} s; give a longer --duration to go on, or use `carom replay`",
                double(recording.last_step()) * recording.dt()));
    }
    if (recording.physics() != physics_version) {
        fmt::print(stderr, "warning: {} was recorded with physics version {}, and goes on with version {}\n",
                   file.string(), recording.physics(), physics_version);
    }

    Replay replay(recording, recording.last_step(), execution);
    replay.seek(recording.last_step());
    if (replay.divergence() && recording.physics() == physics_version) {
        throw InputError({file.string()}, fmt::format("cannot go on, as step {} does not replay as it was recorded",
                                                      *replay.divergence()));
    }
    Checkpoint end = replay.run().checkpoint();
    end.run.stopped = false;
    return {std::move(scene), std::move(end), execution};
}

Run load_run(const RunOptions& options) {
    const Execution execution{options.outputs.threads, !options.outputs.events.empty() || !options.record.empty(),
                              device_named(options.device)};
    require_device(execution.device);
    std::vector<std::string> overrides = options.overrides;
    if (options.duration) overrides.push_back(fmt::format("world.duration={}", *options.duration));
    std::vector<std::string> outputs = options.outputs.files();
    outputs.push_back(options.record);

    if (is_recording(options.input)) {
        refuse_clashes(outputs, std::array{std::filesystem::path(options.input)});
        return continued(options.input, overrides, execution);
    }
    Scene scene = read_scene(options.input, overrides);
    refuse_clashes(outputs, input_files(scene));
    return Run(std::move(scene), execution);
}

void step_to_the_end(Run& run, Outputs& outputs, std::optional<Recorder>& recorder) {
    ProgressBar progress(run.world().steps(), run.last_step(), run.world().settings().dt);
    StepBatcher batcher;
    while (!run.finished() && !interrupted()) {
        if (recorder) {
            run.advance();
            recorder->add_step(run);
        } else {
            batcher.advance(run, std::min(run.last_step(), outputs.next_step()));
        }
        outputs.observe(run);
        progress.show(run.world().steps());
    }
}

int run_scene(const RunOptions& options) {
    check_run_options(options);
    const Stopwatch loading;
    Run run = load_run(options);
    Timings timings{.load_seconds = loading.seconds()};
    print_load_warnings(run);

    const EventFilter filter = options.outputs.filter(run.scene());
    if (filter != EventFilter{} && options.outputs.events.empty() && !options.filter_recording) {
        throw Error("an event filter needs --events or --filter-recording to act on");
    }
    catch_interrupts();
    Outputs outputs(options.outputs, filter, run);

    // A recording takes its place at once, so it comes after all that could refuse the run.
    const Stopwatch stepping;
    std::optional<Recorder> recorder;
    RecordingOptions recording = options.recording;
    if (options.filter_recording) recording.events = filter;
    if (!options.record.empty()) recorder.emplace(options.record, run, recording);
    blame({options.input}, [&] { step_to_the_end(run, outputs, recorder); });
    OutputGroup group;
    if (recorder) recorder->finish(run, group);
    timings.step_seconds = stepping.seconds();

    outputs.finish(run, timings,
                   run.stopped()    ? "stopped"
                   : run.finished() ? "finished"
                                    : "interrupted",
                   std::move(group));
    return run.finished() ? status::success : status::interrupted;
}

}  // namespace

Command run_command() {
    const auto options = std::make_shared<RunOptions>();
    Command command{
        .name = "run",
        .summary = "Simulate a scene without a display, or continue a recording",
        .examples = {"carom run scenes/bouncing_ball.toml --events events.csv --state final.csv",
                     "carom run scenes/drum.toml --set colliders.drum.spin.rpm=30 --json",
                     "carom run scenes/galton_board.toml --events - --kind impact --collider floor",
                     "carom run scenes/hopper.toml --record hopper.carom",
                     "carom run hopper.carom --duration 20 --record longer.carom"},
        .options = {{"SCENE", &options->input, "A scene (.toml), or a recording (.carom) to go on from", "", true},
                    {"--set", &options->overrides, "Override one scene value, as in world.dt=0.001; repeatable",
                     "PATH=VALUE"},
                    {"--duration", &options->duration, "Short for --set world.duration=T", "T"},
                    {"--device", &options->device, "Default: cpu. A GPU runs only particles that ignore each other",
                     "cpu|cuda"}},
        .action = [options] { return run_scene(*options); }};
    options->outputs.declare(command.options);
    command.options.insert(
        command.options.end(),
        {{"--record", &options->record, "Write one file that replays to the bit", "F.carom"},
         {"--frame-rate", &options->recording.frame_rate, "Recorded frames a simulated second; default one in 8 steps",
          "R"},
         {"--snapshot-interval", &options->recording.snapshot_interval,
          "Simulated seconds between snapshots; default 240 steps", "T"},
         {"--filter-recording", &options->filter_recording, "Store only the events that pass the log's filter"}});
    return command;
}

}  // namespace carom::app
