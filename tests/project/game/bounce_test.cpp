#include <carom/testing/matchers.hpp>

using namespace carom::matchers;

TEST(Ball, LandsWhenFreeFallSaysItWill) {
    carom::World world;
    world.add_collider({.name = "floor", .shape = carom::shape::Plane{}});
    const carom::ParticleId ball = world.add_particle({.position = {0, 1, 0}, .radius = 0.05});

    const EventLog log = play(world, 0.5);

    EXPECT_THAT(log, HasEvent(Impact().of(ball).with("floor").at(0.44009, 1e-4).speed(4.317, 1e-3)));
    EXPECT_THAT(log, HasEvents(1, AnyEvent()));
}
