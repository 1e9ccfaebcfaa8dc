// Finding places for particles, by fills and emitters, and the queries behind that.
#include "carom/math/trig.hpp"
#include "carom/sim/random.hpp"
#include "shapes.hpp"
#include "stepping.hpp"

namespace carom {
namespace {

/// Fills a hollow box, or a closed mesh of 5,776 triangles, with balls from `smallest` to 1 times as wide as the
/// largest.
void filling(benchmark::State& state, double packing, double smallest, bool in_mesh) {
    World empty;
    const ColliderId vessel =
        empty.add_collider(in_mesh ? boulder(38) : Collider{.shape = shape::Box{splat(1.0), true}});
    const double space = in_mesh ? abs(measure(*std::get<shape::Surface>(empty.colliders()[0].shape).mesh).volume) : 1;
    const double volume = SizeDistribution(RadiusRange{smallest, 1}).mean_volume() * double(state.range());
    const double radius = portable::cbrt(packing * space / volume);
    while (state.KeepRunning()) {
        World world = empty;
        fill(world, {.box = {splat(-0.6), splat(0.6)},
                     .inside = in_mesh ? std::optional(vessel) : std::nullopt,
                     .count = std::size_t(state.range()),
                     .sizes = RadiusRange{smallest * radius, radius}});
    }
}

/// Nozzles in a row shower an absorbing floor, which a particle reaches in about 12 steps. `each` is the whole cost of
/// one particle's life.
void emit_and_absorb(benchmark::State& state, int nozzles, bool collisions) {
    constexpr std::uint64_t steps = 120;
    const double rate = double(state.range()), width = sqrt(rate / nozzles) * 2e-3;
    World world({.particle_collisions = collisions}, {.keep_events = false});
    world.add_collider({.shape = shape::Plane{}, .response = Response::absorb});
    for (int nozzle = 0; nozzle < nozzles; ++nozzle) {
        world.add_emitter({.source = source::Disc{width / 2},
                           .transform = {.position = {2 * width * nozzle, 0.25, 0}},
                           .rate = rate / nozzles,
                           .spread = Spread::cone,
                           .cone = 0.1,
                           .speed = 5,
                           .sizes = RadiusRange{1e-3, 2e-3}});
    }
    while (state.KeepRunning()) world.step(steps);
    state.counters["each"] = {double(world.next_id()), benchmark::Counter::kIsRate | benchmark::Counter::kInvert};
}

/// From anywhere in a box around a mesh of this many triangles.
void nearest_point(benchmark::State& state) {
    World world;
    world.add_collider(boulder(std::uint32_t(sqrt(double(state.range()) / 4))));
    world.step(0);
    Random random(1, Stream::launch, 0, 0);
    while (state.KeepRunning()) benchmark::DoNotOptimize(world.nearest(random.in_box({splat(-0.65), splat(0.65)})));
}

BENCHMARK_CAPTURE(filling, dilute, 0.2, 1, false)->Apply(at_two_sizes<100'000>);
BENCHMARK_CAPTURE(filling, dense, 0.5, 1, false)->Apply(at_two_sizes<100'000>);
BENCHMARK_CAPTURE(filling, dense_and_mixed, 0.5, 0.1, false)->Apply(at_two_sizes<100'000>);
BENCHMARK_CAPTURE(filling, dense_in_a_mesh, 0.5, 0.8, true)->Apply(at_two_sizes<100'000>);
BENCHMARK_CAPTURE(emit_and_absorb, ignoring_each_other, 1, false)->Apply(at_two_sizes<1'000'000>);
BENCHMARK_CAPTURE(emit_and_absorb, colliding, 1, true)->Apply(at_two_sizes<200'000>);
BENCHMARK_CAPTURE(emit_and_absorb, colliding_from_200_nozzles, 200, true)->Apply(at_two_sizes<200'000>);
BENCHMARK(nearest_point)->Arg(100'000)->Arg(1'000'000)->Iterations(50'000)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace carom
