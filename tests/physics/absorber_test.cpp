#include "physics/fixture.hpp"

namespace carom {
namespace {

const Collider pit{
    .shape = shape::Box{}, .transform = {{0, 0.4, 0}}, .response = Response::absorb, .gauges = {.flow = true}};

TEST(Absorber, ThatIsSwitchedOnTakesWhatIsInItWhetherFreeAsleepOrPiled) {
    for (const bool collide : {true, false}) {
        Collider hidden = pit;
        hidden.enabled = false;
        Lab lab({.particle_collisions = collide,
                 .materials = {{.restitution = 0, .friction = 0.6, .rolling_friction = 0.3}}},
                {ground, hidden},
                {{.position = {0.7, 0.05, 0}, .radius = 0.05},  // Clear of it.
                 {.position = {0.4, 0.05, 0.4}, .radius = 0.05, .mask = 1},
                 {.position = {0.55, 0.05, 0}, .radius = 0.05},  // It touches the side.
                 {.position = {-0.4, 0, 0}, .mass = 1}});
        fill(lab, {.box = {{-0.04, 0, -0.04}, {0.04, 0.2, 0.04}}, .count = 60, .sizes = RadiusRange{0.01, 0.01}});
        lab.run(0.5);
        lab.add_particle({.position = {0, 0.8, 0}, .velocity = {0, 50, 0}, .radius = 0.01});  // On its way out.
        lab.set_collider(1, pit);

        World restored(lab.snapshot(), {.threads = 1});
        restored.step();
        lab.run(lab.settings().dt);
        EXPECT_EQ(lab.particle_count(), 1U);
        EXPECT_TRUE(lab.contains(0));
        EXPECT_EQ(lab.tally(1).count, 64);
        EXPECT_EQ(restored.totals(), lab.totals());
        for (const Event& event : lab.log(EventKind::absorb)) EXPECT_EQ(event.time, 0.5);
    }
}

TEST(Absorber, TakesAParticleThatIsAddedOrSetInItButNotOneOfAnotherLayer) {
    Collider layered = pit;
    layered.mask = 1;
    Lab lab(in_space(), {layered},
            {{.position = {0, 0.4, 0}}, {.position = {0, 0.4, 0}, .mask = 2}, {.position = {3, 0, 0}}});
    lab.step();
    EXPECT_FALSE(lab.contains(0));
    lab.set_particle({.position = {0.1, 0.4, 0}, .id = 2});
    lab.step();
    EXPECT_FALSE(lab.contains(2));
    EXPECT_TRUE(lab.contains(1));
}

TEST(Absorber, LetsGoOfWhatItsOwnSurfaceEmits) {
    const shape::Surface inlet = tiled_square(1, 1);
    Lab lab(in_space(), {{.shape = inlet, .response = Response::absorb}});
    lab.add_emitter({.source = source::Surface{inlet.mesh}, .burst = 20, .speed = 1, .sizes = RadiusRange{0.01, 0.01}});
    lab.run(0.1);
    EXPECT_EQ(lab.particle_count(), 20U);
}

}  // namespace
}  // namespace carom
