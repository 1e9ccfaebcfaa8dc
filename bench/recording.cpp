// What recording adds to a run, the cost of a seek, and loading a scene of many colliders.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "../tests/support/scratch.hpp"
#include "carom/run/recorder.hpp"
#include "carom/run/replay.hpp"

namespace carom {
namespace {

constexpr std::uint64_t drum_steps = 480;

Run tumbling_drum() {
    return Run(parse_scene(R"(
        colliders = [{ name = "drum", shape = "tube", radius = 0.3, height = 0.2, caps = true, euler_degrees = [0, 90, 0], spin = { axis = [0, 0, 1], rpm = 20 } }]
        particles = [{ fill = { inside = "drum" }, count = 20000, radius = 0.005 }])"));
}

void drum_unrecorded(benchmark::State& state) {
    const Run start = tumbling_drum();
    while (state.KeepRunning()) {
        Run run = start;
        run.set_execution({.keep_events = false});
        run.advance_to(drum_steps);
    }
}
BENCHMARK(drum_unrecorded)->Unit(benchmark::kMillisecond)->UseRealTime();

void drum_recorded(benchmark::State& state) {
    const Scratch scratch;
    const Run start = tumbling_drum();
    while (state.KeepRunning()) record(scratch / "drum.carom", start, {}, drum_steps);
    state.counters["megabytes"] = double(std::filesystem::file_size(scratch / "drum.carom")) / 1e6;
}
BENCHMARK(drum_recorded)->Unit(benchmark::kMillisecond)->UseRealTime();

/// The worst case: to the step just before a snapshot.
void drum_seek(benchmark::State& state) {
    const Scratch scratch;
    record(scratch / "drum.carom", tumbling_drum(), {}, drum_steps);
    while (state.KeepRunning()) {
        Replay replay(Recording(scratch / "drum.carom"), drum_steps - 1, {.keep_events = false});
        replay.seek(drum_steps - 1);
    }
}
BENCHMARK(drum_seek)->Unit(benchmark::kMillisecond)->UseRealTime();

void load_colliders(benchmark::State& state) {
    std::string text;
    for (std::int64_t index = 0; index < state.range(); ++index) {
        text += fmt::format("[[colliders]]\nname = 'c{}'\nshape = 'sphere'\nradius = 0.3\nposition = [{}, 0, {}]\n",
                            index, index % 300, index / 300);
    }
    while (state.KeepRunning()) benchmark::DoNotOptimize(Run(parse_scene(text)));
}
BENCHMARK(load_colliders)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond)->UseRealTime();

}  // namespace
}  // namespace carom
