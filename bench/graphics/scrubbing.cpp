// What the viewer's event table and timeline cost.
#include <benchmark/benchmark.h>

#include "app/src/timeline/opening.hpp"

namespace carom::app {
namespace {

/// All that a new filter has to do. The table spreads it over several frames.
void filter_event_table(benchmark::State& state) {
    EventLog log(std::size_t{1} << 30U);
    std::vector<Event> events(state.range());
    for (std::uint32_t row = 0; row < events.size(); ++row) events[row] = {.time = double(row), .particle = row % 1000};
    log.add(0, 1, events, 1);
    for ([[maybe_unused]] const auto round : state) {
        EventLog::Matches matches{.filter = {.particle = {Participant::Kind::particle, 7}}};
        log.update(matches, events.size());
        benchmark::DoNotOptimize(matches.rows.size());
    }
}
BENCHMARK(filter_event_table)->Arg(1'000'000)->Unit(benchmark::kMillisecond);

void scrub_backward(benchmark::State& state) {
    Timeline timeline(Session::of(parse_scene(R"(
        colliders = [{ name = "bin", shape = "box", size = [1, 1, 1], hollow = true }]
        particles = [{ fill = { min = [-0.5, -0.5, -0.5], max = [0.5, 0.5, 0.5] }, count = 2000, radius = 0.02 }])")));
    timeline.reach(2);
    for ([[maybe_unused]] const auto round : state) {
        timeline.reach(timeline.time() > 0.2 ? timeline.time() - 0.123 : 2);
        benchmark::DoNotOptimize(timeline.instant());
    }
}
BENCHMARK(scrub_backward)->Iterations(32)->Unit(benchmark::kMillisecond)->UseRealTime();

}  // namespace
}  // namespace carom::app
