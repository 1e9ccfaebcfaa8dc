// The step through the library, on scenes of every kind, each at a usual size and at ten times that.
// `each` is the wall time for one particle and one step.
#include "shapes.hpp"
#include "stepping.hpp"

namespace carom {
namespace {

constexpr double grain = 0.01;
const Material bouncy{.restitution = 1, .friction = 0};
const Material rough{.restitution = 0.3, .friction = 0.5};

/// `count` particles at random in a hollow box.
World boxed(const WorldSettings& settings, const Vec3d& size, std::vector<Collider> more, std::int64_t count,
            RadiusRange radii, double speed, const std::vector<Particle>& first = {}) {
    World world(settings, {.keep_events = false});
    more.push_back({.shape = shape::Box{size, true}});
    world.add_colliders(std::move(more));
    world.add_particles(first);
    fill(world, {.box = {size * -0.5, size * 0.5}, .count = std::size_t(count), .sizes = radii, .speed = speed});
    return world;
}

double side_for(std::int64_t count, double packing) { return portable::cbrt(double(count) * 4.19 / packing) * grain; }

World spray(std::int64_t count, double radius = 0, std::uint32_t rings = 158) {
    return boxed({.particle_collisions = false, .materials = {bouncy}}, splat(1.3), {boulder(rings)}, count,
                 {radius, radius}, 3);
}

World hail(std::int64_t count) { return spray(count, 0.005); }
World spray_on_triangles(std::int64_t triangles) {
    return spray(100'000, 0, std::uint32_t(sqrt(double(triangles) / 4)));
}

World flow(std::int64_t count) {
    World world({.gravity = {}, .materials = {bouncy}}, {.keep_events = false});
    fill(world, {.inside = world.add_collider(boulder(38)), .count = std::size_t(count), .speed = 400});
    return world;
}

World hail_on_colliders(std::int64_t count) {
    std::vector<Collider> pins;
    const auto across = std::int64_t(sqrt(double(count)));
    for (std::int64_t pin = 0; pin < across * across; ++pin) {
        const std::int64_t row = pin / across, column = pin % across;
        const Vec3d place{(double(column) + 0.5) / double(across) - 0.5, 0, (double(row) + 0.5) / double(across) - 0.5};
        pins.push_back({.shape = shape::Sphere{0.3 / double(across)}, .transform = {.position = place}});
    }
    return boxed({.particle_collisions = false, .materials = {bouncy}}, splat(1.0), pins, 100'000, {1e-3, 1e-3}, 3);
}

World gas(std::int64_t count, const std::vector<Particle>& first = {}) {
    return boxed({.gravity = {}, .materials = {bouncy}}, splat(side_for(count, 0.2)), {}, count, {grain, grain}, 1,
                 first);
}

World gas_with_a_large_ball(std::int64_t count) { return gas(count, {{.radius = 10 * grain}}); }

World dense_periodic_gas(std::int64_t count) {
    const Vec3d size = splat(side_for(count, 0.45));
    World world({.gravity = {}, .periodic = size, .materials = {bouncy}}, {.keep_events = false});
    fill(world, {.box = {{}, size}, .count = std::size_t(count), .sizes = RadiusRange{grain, grain}, .speed = 1});
    return world;
}

World cloud_with_an_outlier(std::int64_t count) {
    World world({.gravity = {}, .materials = {bouncy}}, {.keep_events = false});
    fill(world, {.box = {{}, splat(side_for(count, 1e-4))},
                 .count = std::size_t(count),
                 .sizes = RadiusRange{grain, grain},
                 .speed = 1});
    world.add_particle({.position = {1e9, 0, 0}, .radius = grain});
    return world;
}

/// Falls into a bed about 20 grains deep.
World pile(std::int64_t count, const std::vector<Particle>& first = {}) {
    const double side = sqrt(double(count) * 4.19 / 0.3 * grain / 0.7) * grain;
    return boxed({.materials = {rough}}, {side, 0.7, side}, {}, count, {0.9 * grain, 1.1 * grain}, 0, first);
}

World pile_with_a_large_ball(std::int64_t count) { return pile(count, {{.radius = 10 * grain}}); }

World pile_at_rest(std::int64_t count) {
    World world = pile(count);
    world.step(360);
    return world;
}

World drum(std::int64_t count) {
    const double radius = side_for(count, 0.58 * 0.3 * pi);
    World world({.gravity = {0, 0, -9.81}, .materials = {rough}}, {.keep_events = false});
    const ColliderId wall = world.add_collider(
        {.shape = shape::Tube{radius, radius, radius, 64, true}, .motion = {.spin = {0, sqrt(1 / radius), 0}}});
    fill(world, {.inside = wall, .count = std::size_t(count), .sizes = RadiusRange{0.9 * grain, 1.1 * grain}});
    return world;
}

World one_ball(std::int64_t /*count*/) { return boxed({.materials = {bouncy}}, splat(1.0), {}, 1, {0.05, 0.05}, 3); }

STEP_BENCHMARK(spray, 100'000, 120, 120);
STEP_BENCHMARK(spray, 100'000, 120, 1);
STEP_BENCHMARK(hail, 100'000, 120, 120);
STEP_BENCHMARK(flow, 100'000, 12, 12);
STEP_BENCHMARK(spray_on_triangles, 500'000, 120, 120);
STEP_BENCHMARK(hail_on_colliders, 10'000, 120, 120);
STEP_BENCHMARK(gas, 32'000, 40, 1);
STEP_BENCHMARK(gas_with_a_large_ball, 32'000, 40, 1);
STEP_BENCHMARK(dense_periodic_gas, 10'000, 20, 1);
STEP_BENCHMARK(cloud_with_an_outlier, 32'000, 40, 1);
STEP_BENCHMARK(pile, 20'000, 120, 1);
STEP_BENCHMARK(pile_with_a_large_ball, 20'000, 120, 1);
STEP_BENCHMARK(pile_at_rest, 2'000, 120, 1);
STEP_BENCHMARK(drum, 10'000, 120, 1);
STEP_BENCHMARK(one_ball, 1, 100'000, 1);

}  // namespace
}  // namespace carom
