#include <gtest/gtest.h>

#include "carom/run/meter.hpp"
#include "carom/run/run.hpp"

namespace carom {
namespace {

/// The pressure on the collider `block` over the second half of a run. The last of a force's quantities is that.
double late_pressure(const std::string& text) {
    Run run(parse_scene(text + "\nmeasurements = [{ kind = 'force', collider = 'block' }]"), {.threads = 1});
    Series series(run.scene(), run.world());
    run.advance_to(run.last_step() / 2);
    series.take_row(run.world());
    run.restore(run.checkpoint());
    run.advance_to(run.last_step());
    return series.take_row(run.world()).back();
}

TEST(Pressure, OnABlockIsTheWeightOverItsTop) {
    const std::string ball = "{ position = [0, 0.55, 0], radius = 0.05, mass = 2 }";
    const std::string upper_ball = ", { position = [0, 0.65, 0], radius = 0.05, mass = 4 }";
    // Each has a top of 2 by 3 at a height of 0.5.
    for (const std::string shape :
         {"shape = 'box', size = [2, 1, 3]",
          "shape = 'box', size = [0.5, 1, 1.5], scale = 2, euler_degrees = [0, 0, 90]",
          "shape = 'box', size = [1, 2, 3], keyframes = [{ time = 0, euler_degrees = [0, 0, 90] }]",
          "shape = 'convex', planes = [[0, 2, 0, 1], [1, -1, 0, 0.5], [-1, -1, 0, 0.5], [0, 0, 1, 1.5], [0, 0, -1, "
          "1.5]]"}) {
        std::string scene = "world.duration = 1\ncolliders = [{ name = 'block', " + shape;
        scene += " }]\nparticles = [" + ball;
        EXPECT_NEAR(late_pressure(scene + "]"), 2 * 9.81 / 6, 1e-6) << shape;
        EXPECT_NEAR(late_pressure(scene + upper_ball + "]"), 6 * 9.81 / 6, 0.01) << shape;
    }
}

TEST(Pressure, CountsEachFaceFromItsFirstTouch) {
    // Points of 1 kg strike the top in the first half, and a side of 1 by 3 in the second.
    std::string particles = "{ position = [0, 0.6, 0], velocity = [0, -1, 0] }";
    for (int point = 0; point < 20; ++point) particles += ", { position = [2.5, 0, 0], velocity = [-1, 0, 0] }";
    EXPECT_NEAR(late_pressure(R"(world = { duration = 2, gravity = [0, 0, 0] }
materials.default.restitution = 1
colliders = [{ name = "block", shape = "box", size = [2, 1, 3] }]
particles = [)" + particles + "]"),
                20 * 2.0 / (6 + 3), 1e-9);
}

}  // namespace
}  // namespace carom
