#pragma once

#include <benchmark/benchmark.h>

#include "carom/carom.hpp"

namespace carom {

/// Gives `each`, the wall time for one particle and one step. Particles are counted at the end.
template <typename Make>
void time_steps(benchmark::State& state, const Make& make, std::uint64_t steps, std::uint64_t steps_a_call) {
    World world = make(state.range());
    world.step(0);
    while (state.KeepRunning()) {
        for (std::uint64_t done = 0; done < steps; done += steps_a_call) world.step(steps_a_call);
    }
    state.counters["each"] = {double(steps * world.particle_count()),
                              benchmark::Counter::kIsRate | benchmark::Counter::kInvert};
}

/// Runs a benchmark once at a usual size, and once at ten times that.
template <std::int64_t size>
void at_two_sizes(benchmark::internal::Benchmark* entry) {
    entry->Arg(size)->Arg(10 * size)->Iterations(1)->Unit(benchmark::kMillisecond)->UseRealTime();
}

}  // namespace carom

#define STEP_BENCHMARK(scene, size, steps, steps_a_call)                                         \
    BENCHMARK_CAPTURE(                                                                           \
        time_steps, scene, [](std::int64_t count) { return scene(count); }, steps, steps_a_call) \
        ->Name("step/" #scene "/by_" #steps_a_call)                                              \
        ->Apply(at_two_sizes<size>)
