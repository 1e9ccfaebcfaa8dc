// Colliders that move: many of them, fast ones, and one made of long slivers, as CAD programs write.
#include "carom/math/trig.hpp"
#include "carom/sim/random.hpp"
#include "stepping.hpp"

namespace carom {
namespace {

/// Small balls that ignore each other, in a box with a layer of pins. `motion(place, random)` moves each pin.
template <typename MakeMotion>
World hail_on_pins(std::int64_t count, std::size_t balls, const MakeMotion& motion) {
    std::vector<Collider> colliders{{.shape = shape::Box{splat(1.0), true}}};
    const auto across = std::int64_t(std::ceil(sqrt(double(count))));
    Random random(1, Stream::launch, 0, 0);
    for (std::int64_t pin = 0; pin < count; ++pin) {
        const std::int64_t row = pin / across, column = pin % across;
        const Vec3d place{(double(column) + 0.5) / double(across) - 0.5, 0, (double(row) + 0.5) / double(across) - 0.5};
        colliders.push_back({.shape = shape::Sphere{0.3 / double(across)},
                             .transform = {.position = place},
                             .motion = motion(place, random)});
    }
    World world({.particle_collisions = false}, {.keep_events = false});
    world.add_colliders(std::move(colliders));
    fill(world, {.box = {splat(-0.5), splat(0.5)}, .count = balls, .sizes = RadiusRange{1e-3, 1e-3}, .speed = 3});
    return world;
}

/// Each pin jabs up and down, with keyframes at times of its own.
World keyframed_pins(std::int64_t count) {
    return hail_on_pins(count, 10'000, [](const Vec3d& place, Random& random) {
        const double stroke = 0.1 + 0.1 * random.uniform();
        return Motion{.keyframes = {{0, place, {}},
                                    {stroke * random.uniform(), place + Vec3d{0, 0.02, 0}, {}},
                                    {stroke, place, {}}},
                      .loop = true};
    });
}

World spinning_pins(std::int64_t count) {
    return hail_on_pins(count, 10'000,
                        [](const Vec3d& /*place*/, Random& random) { return Motion{.spin = random.direction()}; });
}

/// At 6,000 rpm.
Collider fan_at(const Vec3d& place) {
    return {.shape = shape::Box{{0.4, 0.01, 0.05}}, .transform = {.position = place}, .motion = {.spin = {0, 628, 0}}};
}

World spinning_pins_and_a_fan(std::int64_t count) {
    World world = spinning_pins(count);
    world.add_collider(fan_at({0, 2, 0}));
    return world;
}

World pile_under_a_fan(std::int64_t count) {
    const double half = sqrt(double(count)) * 0.002;
    const Bounds box{{-half, -0.4, -half}, {half, 0.4, half}};
    World world({.materials = {{.restitution = 0.3, .friction = 0.5}}}, {.keep_events = false});
    world.add_colliders({{.shape = shape::Box{box.size(), true}}, fan_at({0, 2, 0})});
    fill(world, {.box = box, .count = std::size_t(count), .sizes = RadiusRange{0.009, 0.011}});
    return world;
}

/// A flight of eight turns, 1 m long on the y axis. Each triangle runs from the shaft to the rim.
Collider auger_flight(double shaft, double rim) {
    constexpr std::uint32_t spokes = 1600;
    Mesh mesh;
    for (std::uint32_t spoke = 0; spoke <= spokes; ++spoke) {
        const double share = double(spoke) / spokes, angle = 16 * pi * share;
        for (const double radius : {shaft, rim}) {
            mesh.vertices.push_back({radius * portable::cos(angle), share - 0.5, radius * portable::sin(angle)});
        }
        if (spoke == spokes) continue;
        mesh.triangles.push_back({2 * spoke, 2 * spoke + 1, 2 * spoke + 2});
        mesh.triangles.push_back({2 * spoke + 1, 2 * spoke + 3, 2 * spoke + 2});
    }
    return {.shape = shape::Surface{std::make_shared<const Mesh>(std::move(mesh))}};
}

/// An auger on a slope, in a casing that its grains fill by a quarter. The shaft's triangles are 1 m by 0.4 mm.
World auger(std::int64_t count) {
    constexpr double shaft = 0.025, rim = 0.1, casing = 0.102;
    World world({.gravity = {-8.5, -4.9, 0}, .materials = {{.restitution = 0.4}}}, {.keep_events = false});
    world.add_collider({.shape = shape::Tube{casing, casing, 1.02, 160, true}});
    Collider flight = auger_flight(shaft, rim);
    flight.parent =
        world.add_collider({.shape = shape::Tube{shaft, shaft, 1, 400, true}, .motion = {.spin = {0, 4 * pi, 0}}});
    world.add_collider(flight);
    const double radius = portable::cbrt(1e-3 / double(count));
    fill(world, {.box = {{-casing, -0.5, -casing}, {-shaft, 0.5, casing}},
                 .inside = 0,
                 .count = std::size_t(count),
                 .sizes = RadiusRange{0.9 * radius, 1.1 * radius}});
    return world;
}

/// A game that reads each collider's pose and moves it, in every step. `each` is for one collider and one step.
void moved_by_hand(benchmark::State& state) {
    constexpr int steps = 12;
    World world = spinning_pins(state.range());
    world.step(0);
    while (state.KeepRunning()) {
        for (int step = 0; step < steps; ++step) {
            for (ColliderId pin = 1; pin <= state.range(); ++pin) {
                world.move_collider(pin, world.pose(pin).position + Vec3d{0, 1e-3, 0}, {});
            }
            world.step();
        }
    }
    state.counters["each"] = {double(steps * state.range()), benchmark::Counter::kIsRate | benchmark::Counter::kInvert};
}

STEP_BENCHMARK(keyframed_pins, 1'000, 24, 24);
STEP_BENCHMARK(keyframed_pins, 1'000, 24, 1);
STEP_BENCHMARK(spinning_pins, 1'000, 24, 24);
STEP_BENCHMARK(spinning_pins_and_a_fan, 1'000, 24, 24);
STEP_BENCHMARK(pile_under_a_fan, 2'000, 120, 1);
STEP_BENCHMARK(auger, 2'000, 120, 1);
BENCHMARK(moved_by_hand)->Apply(at_two_sizes<1'000>);

}  // namespace
}  // namespace carom
