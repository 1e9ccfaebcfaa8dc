// What a frame costs: composing it, handing it to OpenGL, and the draw calls that show it.
#include <benchmark/benchmark.h>

#include <cstring>

#include "carom/render/composer.hpp"
#include "carom/render/headless.hpp"
#include "carom/render/renderer.hpp"

namespace carom::render {
namespace {

/// A lattice of spinning balls in a box on a floor.
Instant lattice(std::int64_t count) {
    const std::vector<Collider> colliders{{.shape = shape::Plane{}}, {.shape = shape::Box{splat(200.0), true}}};
    Instant instant{.scenery = std::make_shared<Scenery>(Scenery{.colliders = colliders})};
    for (ParticleId id = 0; id < count; ++id) {
        const auto place = cast<double>(Vec3<ParticleId>{id % 100, id / 10000, id / 100 % 100});
        instant.particles.push_back({.position = place, .velocity = place, .spin = {1, 2, 3}, .radius = 0.4, .id = id});
    }
    instant.place_colliders();
    return instant;
}

std::shared_ptr<const Frame> frame_of(const Instant& instant) {
    return Composer(instant, {}, robust_bounds(instant.particles)).compose(instant, {}, {});
}

void compose_frame(benchmark::State& state) {
    Instant instant = lattice(state.range());
    Composer composer(instant, {}, robust_bounds(instant.particles));
    for ([[maybe_unused]] const auto round : state) {
        instant.time += 1.0 / 60;
        benchmark::DoNotOptimize(composer.compose(instant, {}, {}));
    }
}
BENCHMARK(compose_frame)->Arg(1'000'000)->Unit(benchmark::kMillisecond);

/// The yardstick for `hand_frame_to_opengl`.
void copy_frame_plainly(benchmark::State& state) {
    const auto frame = frame_of(lattice(state.range()));
    std::vector<Ball> copy(frame->balls.size());
    for ([[maybe_unused]] const auto round : state) {
        std::memcpy(copy.data(), frame->balls.data(), copy.size() * sizeof(Ball));
        benchmark::DoNotOptimize(copy.data());
        benchmark::ClobberMemory();
    }
}
BENCHMARK(copy_frame_plainly)->Arg(1'000'000)->Unit(benchmark::kMillisecond)->UseRealTime();

void hand_frame_to_opengl(benchmark::State& state) {
    const HeadlessContext context;
    Renderer renderer;
    const auto frame = frame_of(lattice(state.range()));
    renderer.load(frame);
    for ([[maybe_unused]] const auto round : state) {
        renderer.load(frame);
        glFinish();
    }
}
BENCHMARK(hand_frame_to_opengl)->Arg(1'000'000)->Unit(benchmark::kMillisecond)->UseRealTime();

void draw_frame(benchmark::State& state) {
    const HeadlessContext context;
    Renderer renderer;
    renderer.load(frame_of(lattice(state.range())));
    const DrawSettings settings{.camera = {.target = splat(50.0), .distance = 400}, .size = {320, 180}};
    for ([[maybe_unused]] const auto round : state) {
        state.counters["draw_calls"] = renderer.draw(settings);
        glFinish();
    }
}
BENCHMARK(draw_frame)
    ->RangeMultiplier(1000)
    ->Range(1, 1'000'000)
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime();

}  // namespace
}  // namespace carom::render
