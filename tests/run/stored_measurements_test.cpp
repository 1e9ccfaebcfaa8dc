#include "carom/run/stored_measurements.hpp"

#include <gmock/gmock.h>

#include "carom/run/recorder.hpp"
#include "carom/run/replay.hpp"
#include "carom/run/surface_map.hpp"
#include "support/recordings.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace carom {
namespace {

/// Balls fall into a cone that rides a moving arm. The run's own measurements are taken at each snapshot.
class StoredMeasurements : public ::testing::Test {
protected:
    StoredMeasurements() {
        record(folder / "run.carom", run, {}, run.last_step(), {.snapshot_interval = 0.1});
        Series series(run.scene(), run.world());
        for (std::uint64_t step = 0; step <= run.last_step(); step += 24) {
            run.advance_to(step);
            rows.push_back(series.take_row(run.world()));
        }
    }

    void expect_those_of_the_run(const Recording& recording) const {
        std::size_t row = 0;
        std::ignore = stored_measurements(recording, [&](double /*time*/, std::span<const double> values) {
            EXPECT_THAT(std::vector(values.begin(), values.end()),
                        ::testing::Pointwise(::testing::NanSensitiveDoubleEq(), rows.at(row++)));
        });
        EXPECT_EQ(row, rows.size());
        const SurfaceMap stored = surface_maps(world_to_measure(recording, run.last_step())).at(0);
        const SurfaceMap live = surface_maps(run.world()).at(0);
        for (std::size_t quantity = 0; quantity < live.values.size(); ++quantity) {
            for (std::size_t triangle = 0; triangle < live.features.size(); ++triangle) {
                const double value = live.values[quantity][triangle];
                EXPECT_NEAR(stored.values[quantity].at(triangle), value, 1e-12 * abs(value));
            }
        }
    }

    Scratch folder;
    carom::Run run{parse_scene(R"(world.duration = 0.5
        materials.liner = { hardness = 1e8, finnie = 0.3 }
        colliders = [
            { name = "arm", shape = "group", velocity = [0.1, 0, 0], spin = { axis = [0, 1, 0], rpm = 20 } },
            { name = "cone", parent = "arm", shape = "tube", radius = 0, top_radius = 1, height = 1, segments = 8, scale = 0.5, material = "liner" },
            { name = "gate", shape = "plane", position = [0, 0.25, 0], response = "sense" }]
        particles = [{ fill = { min = [-0.2, 0.3, -0.2], max = [0.2, 0.5, 0.2] }, count = 20, radius = 0.03 }]
        measurements = [{ kind = "force", collider = "cone" }, { kind = "flow", collider = "gate" },
                        { kind = "map", collider = "cone", name = "wear" }, { kind = "region" }])")};
    std::vector<std::vector<double>> rows;
};

TEST_F(StoredMeasurements, AConeHasAMapWithOneTriangleForEachSide) {
    const std::vector<double> hits = surface_maps(run.world()).at(0).values[std::size_t(MapQuantity::hits)];
    EXPECT_THAT(hits, ::testing::AllOf(::testing::SizeIs(8), ::testing::Contains(::testing::Gt(0))));
}

TEST_F(StoredMeasurements, OfAnotherPhysicsVersionAreThoseOfTheRun) {
    rewrite_as_later_physics(folder / "run.carom", folder / "other.carom");
    expect_those_of_the_run(Recording(folder / "other.carom"));
}

TEST_F(StoredMeasurements, OfASceneThatIsNowRefusedAreReadAndTheFileIsNotCalledDamaged) {
    rewrite_with_refused_values(folder / "run.carom", folder / "other.carom");
    const Recording recording(folder / "other.carom");
    read_whole(recording);
    expect_those_of_the_run(recording);
    EXPECT_THAT(refusal([&] { return Replay(recording); }),
                ::testing::AllOf(::testing::HasSubstr("restitution"), ::testing::Not(::testing::HasSubstr("damaged"))));
}

}  // namespace
}  // namespace carom
