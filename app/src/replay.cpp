#include "carom/run/replay.hpp"

#include <fmt/format.h>

#include <memory>

#include "app/src/command.hpp"
#include "app/src/outputs.hpp"
#include "app/src/progress.hpp"

namespace carom::app {
namespace {

struct ReplayOptions {
    std::string input;
    std::optional<double> from;
    OutputOptions outputs;
};

void print_notes(const Recording& recording) {
    const std::string name = recording.file().string();
    if (!recording.complete()) {
        fmt::print(stderr, "note: {} was cut short, and plays as far as {:g} s\n", name,
                   double(recording.last_step()) * recording.dt());
    }
    if (recording.physics() != physics_version) {
        fmt::print(stderr,
                   "note: {} was recorded by {} with physics version {}, and this release has version {}, so the "
                   "replay may diverge; "
                   "`carom view` and `carom inspect` show the stored frames, events and measurements\n",
                   name, in_quotes(recording.writer()), recording.physics(), physics_version);
    }
}

/// The last step that ends before `from`, as an event at that very time may belong to the step that ends there.
std::uint64_t step_before(std::optional<double> from, const Recording& recording) {
    if (!from) return 0;
    const std::uint64_t step = steps_in(*from, recording.dt());
    if (!(*from >= 0) || step > recording.last_step()) {
        throw InputError({recording.file().string()},
                         fmt::format("--from {:g} is outside the recording, which ends at {:g} s", *from,
                                     double(recording.last_step()) * recording.dt()));
    }
    return step == 0 ? 0 : step - 1;
}

void play_to_the_end(Replay& replay, Outputs& outputs) {
    const Recording& recording = replay.recording();
    ProgressBar progress(replay.run().world().steps(), recording.last_step(), recording.dt());
    while (!replay.finished() && !replay.divergence() && !interrupted()) {
        replay.advance();
        outputs.observe(replay.run());
        progress.show(replay.run().world().steps());
    }
}

int replay_recording(const ReplayOptions& options) {
    const Stopwatch loading;
    refuse_clashes(options.outputs.files(), std::array{std::filesystem::path(options.input)});
    const Recording recording(options.input);
    recording.verify();
    print_notes(recording);

    EventFilter filter = options.outputs.filter(*recording.scene());
    if (filter != EventFilter{} && options.outputs.events.empty())
        throw Error("an event filter needs --events to act on");
    filter.after = max(filter.after, options.from.value_or(-infinity));
    Replay replay(recording, step_before(options.from, recording),
                  {options.outputs.threads, !options.outputs.events.empty()});
    Timings timings{.load_seconds = loading.seconds()};

    catch_interrupts();
    Outputs outputs(options.outputs, filter, replay.run());
    const Stopwatch stepping;
    blame({options.input}, [&] { play_to_the_end(replay, outputs); });
    timings.step_seconds = stepping.seconds();

    const std::optional<std::uint64_t> step = replay.divergence();
    outputs.finish(replay.run(), timings, step ? "diverged" : replay.finished() ? "matched" : "interrupted");
    if (!step) return replay.finished() ? status::success : status::interrupted;
    fmt::print(stderr, "{}: the replay diverges at step {} ({:g} s): its hash is {:016x}, and {:016x} was recorded\n",
               options.input, *step, double(*step) * recording.dt(), replay.run().world().hash(),
               recording.hash(*step));
    return status::check_failed;
}

}  // namespace

Command replay_command() {
    const auto options = std::make_shared<ReplayOptions>();
    Command command{
        .name = "replay",
        .summary = "Run a recording again and check every step against it",
        .examples = {"carom replay hopper.carom", "carom replay hopper.carom --from 1.5 --events late.csv"},
        .options = {{"RECORDING", &options->input, "A file written by `carom run --record` or the viewer", "", true},
                    {"--from", &options->from, "Start at the snapshot before this time, and log from this time", "T"}},
        .action = [options] { return replay_recording(*options); }};
    options->outputs.declare(command.options);
    return command;
}

}  // namespace carom::app
