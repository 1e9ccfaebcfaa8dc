// However the work is cut up or interrupted, the result is the same to the bit.
#include "collision/dice.hpp"
#include "physics/fixture.hpp"

namespace carom {
namespace {

World in_a_box(WorldSettings settings, std::size_t count, double radius, double speed, Collider inside) {
    World world(std::move(settings), {.threads = 1});
    world.add_colliders({{.shape = shape::Box{{1, 1, 1}, true}}, std::move(inside)});
    fill(world,
         {.box = {splat(-0.5), splat(0.5)}, .count = count, .sizes = RadiusRange{radius / 2, radius}, .speed = speed});
    return world;
}

World sprayed_cone(double radius, double drag = 0) {
    WorldSettings settings = on_earth({.restitution = 0.8, .friction = 0.2});
    settings.particle_collisions = false;
    settings.drag = drag;
    return in_a_box(settings, 700, radius, 20,
                    {.shape = shape::Tube{.radius = 0.3, .top_radius = 0, .height = 0.6, .segments = 90}});
}

/// Many of its chords hit the floor or the ceiling short of a periodic face that they would reach.
World sprayed_channel() {
    World world({.periodic = {0.2, 0, 0.2}, .materials = {elastic}}, {.threads = 1});
    world.add_colliders({ground, plane_at({0, 0.1, 0}, {0, -1, 0})});
    fill(world, {.box = {{}, {0.2, 0.1, 0.2}}, .count = 700, .speed = 20});
    return world;
}

/// One of each path through the step: sprays of points and of balls, a gas in several slabs, and a stirred bed.
std::vector<World> one_of_each() {
    std::vector<World> worlds;
    worlds.push_back(sprayed_cone(0));
    worlds.push_back(sprayed_cone(0.02));
    worlds.push_back(in_a_box(in_space(), 2100, 0.035, 2, {.shape = shape::Sphere{0.1}}));
    WorldSettings heavy = on_earth({.restitution = 0.1, .friction = 0.5, .rolling_friction = 0.05});
    heavy.gravity *= 4;
    worlds.push_back(
        in_a_box(heavy, 1100, 0.055, 1, {.shape = shape::Box{{0.8, 0.1, 0.1}}, .motion = {.spin = {0, 0, 9}}}));
    return worlds;
}

constexpr std::uint64_t compared_steps = 16;

std::vector<Event> events_of(const World& world) { return {world.events().begin(), world.events().end()}; }

TEST(SameBits, FromAnyThreadsInstructionSetBatchingOrSnapshot) {
    for (const World& start : one_of_each()) {
        World plain = start;
        plain.step(compared_steps);
        const Snapshot expected = plain.snapshot();
        EXPECT_GT(plain.events().size(), 500U);

        for_each_simd([&] {
            World threaded = start;
            threaded.set_execution({.threads = 2 + unsigned(active_simd())});
            threaded.step(compared_steps);
            EXPECT_TRUE(threaded.snapshot() == expected) << name_of(active_simd());
            EXPECT_TRUE(events_of(threaded) == events_of(plain));
        });

        World resumed = start;
        resumed.set_execution({.threads = 1, .keep_events = false});
        for (std::uint64_t step = 0; step < compared_steps; ++step) {
            if (step % 5 == 4) resumed.restore(resumed.snapshot());
            resumed.step();
        }
        EXPECT_TRUE(resumed.snapshot() == expected);
        EXPECT_EQ(resumed.hash(), plain.hash());
    }
}

TEST(SameBits, ForAParticleInACastPacketAndOneOnItsOwn) {
    for (const World& start : {sprayed_cone(0), sprayed_cone(0.02), sprayed_cone(0.02, 2), sprayed_channel()}) {
        World together = start;
        together.step(compared_steps);
        Snapshot single = start.snapshot();
        single.status.resize(1);
        World alone = start;
        for (const Particle& particle : start.particles(0, 60)) {
            single.particles = {particle};
            alone.restore(single);
            alone.step(compared_steps);
            EXPECT_TRUE(alone.particle(particle.id) == together.particle(particle.id)) << particle.id;
        }
    }
}

}  // namespace
}  // namespace carom
