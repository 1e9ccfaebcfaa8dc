#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <numeric>

#include "carom/parallel/simd.hpp"
#include "carom/run/meter.hpp"
#include "carom/run/recorder.hpp"
#include "carom/run/replay.hpp"
#include "carom/run/surface_map.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace carom {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr double gravity = 9.81, molar_gas = 8.314462618;

/// A run, and its measurements over the time of the last call of `until`.
class Bench {
public:
    explicit Bench(Scene scene, unsigned threads = 1)
        : run(std::move(scene), {.threads = threads, .keep_events = false}), series_(run.scene(), run.world()) {}
    explicit Bench(const std::string& text, unsigned threads = 1) : Bench(parse_scene(text), threads) {}

    Bench& until(double time) {
        run.advance_to(steps_in(time, run.world().settings().dt));
        const std::vector<double> row = series_.take_row(run.world());
        for (std::size_t index = 0; index < row.size(); ++index) row_[series_.quantities()[index].name] = row[index];
        return *this;
    }
    double operator[](const std::string& name) const { return row_.at(name); }
    [[nodiscard]] std::vector<double> map(MapQuantity quantity) const {
        return surface_maps(run.world()).at(0).values[std::size_t(quantity)];
    }

    Run run;

private:
    Series series_;
    std::map<std::string, double> row_;
};

double sum_of(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

/// Its top is the plane y = 0, in 8 triangles.
const std::string deck =
    R"({ name = "deck", shape = "tube", radius = 20, height = 2, segments = 8, caps = true, position = [0, -1, 0] })";

const std::string poured_bin = R"(
    colliders = [{ name = "bin", shape = "tube", radius = 0.08, height = 0.6, segments = 24, caps = true }]
    particles = [{ fill = { inside = "bin" }, count = 600, radius = [0.008, 0.01] }]
    materials.default = { restitution = 0.2, friction = 0.5, rolling_friction = 0.05 }
)";
const std::string bin_gauges =
    R"(measurements = [{ kind = "force", collider = "bin" }, { kind = "map", collider = "bin" }, { kind = "region" }])";

TEST(Force, ABinTakesTheMomentumOfWhatIsPouredInAndThenItsWeight) {
    Bench bench(poured_bin + bin_gauges);
    // Over the fall, the bin takes all that gravity gave and the grains have not kept.
    const double weight = bench.until(0.5)["all.mass"] * gravity;
    EXPECT_NEAR(bench["bin.force_y"], -weight - bench["all.momentum_y"] / 0.5, 0.002 * weight);
    bench.until(1).until(1.2);
    EXPECT_NEAR(bench["bin.force_y"], -weight, 0.002 * weight);
    EXPECT_NEAR(bench["bin.force_x"], 0, 0.002 * weight);

    double moment = 0;
    for (const Particle& grain : bench.run.world().particles()) moment -= grain.mass * gravity * grain.position.x;
    EXPECT_NEAR(bench["bin.torque_z"], moment, 0.002 * weight * 0.08);
}

TEST(Force, ARampFeelsTheMomentOfABallThatRollingFrictionHolds) {
    Bench bench(R"(materials.default = { friction = 1, rolling_friction = 0.9 }
        colliders = [{ name = "ramp", shape = "plane", normal = [0.6, 0.8, 0] }]
        particles = [{ position = [0.3, 0.4, 0], radius = 0.5, mass = 2 }]
        measurements = [{ kind = "force", collider = "ramp" }])");
    EXPECT_NEAR(bench.until(0.5).until(1)["ramp.torque_z"], -2 * gravity * 0.3, 1e-5);
}

TEST(Force, EveryRowBalancesWhileBallsBounceRollCollideAndFallAsleep) {
    for (const std::string collide : {"true", "false"}) {
        Bench bench("world.particle_collisions = " + collide + R"(
            materials.default = { rolling_friction = 0.1 }
            colliders = [{ name = "box", shape = "box", size = [2, 2, 2], hollow = true, position = [0, 1, 0] }]
            particles = [{ position = [0.5, 0.5, 0], radius = 0.1, mass = 2 },
                         { position = [-0.8, 0.1, 0.6], velocity = [3, 0, 0], radius = 0.1, mass = 1 },
                         { position = [0.2, 0.1, 0.62], radius = 0.1, mass = 1 }]
            measurements = [{ kind = "force", collider = "box" }, { kind = "region" }])");
        Vec3d before{3, 0, 0};
        for (int row = 1; row <= 50; ++row) {
            const Vec3d now{bench.until(0.1 * row)["all.momentum_x"], bench["all.momentum_y"], 0};
            ASSERT_NEAR(bench["box.force_x"], (before.x - now.x) / 0.1, 1e-3) << collide << row;
            // A sleeper that is struck loses what it weighed in that step so far.
            const double tolerance = collide == "true" ? gravity / 24 : 1e-6;
            ASSERT_NEAR(bench["box.force_y"], -4 * gravity + (before.y - now.y) / 0.1, tolerance) << collide << row;
            before = now;
        }
        EXPECT_EQ(bench["all.kinetic_energy"], 0);
        EXPECT_NEAR(bench["box.force_y"], -4 * gravity, 1e-9);
        EXPECT_NEAR(bench["box.pressure"], 4 * gravity / 24, 1e-9);
    }
}

TEST(Force, TorqueFollowsAMovingColliderAndCountsItsChildren) {
    Bench bench(R"(
        colliders = [{ name = "cart", shape = "group", velocity = [2, 0, 0] },
                     { parent = "cart", shape = "box", size = [4, 1, 4], position = [0, -0.5, 0] }]
        particles = [{ position = [0.5, 0.1, 0], velocity = [2, 0, 0], radius = 0.1, mass = 3 }]
        measurements = [{ kind = "force", collider = "cart" },
                        { kind = "force", collider = "cart", name = "pier", about = [0, 0, 1], area = 2 }])");
    bench.until(1).until(2);
    EXPECT_NEAR(bench["cart.torque_z"], -3 * gravity * 0.5, 1e-6);
    EXPECT_NEAR(bench["pier.torque_z"], -3 * gravity * 3.5, 1e-6);
    EXPECT_NEAR(bench["pier.torque_x"], -3 * gravity, 1e-6);
    EXPECT_NEAR(bench["pier.pressure"], 3 * gravity / 2, 1e-6);
}

TEST(Flow, AFeedIsAccountedForAndTakesTheTimeOfItsFall) {
    Bench bench(R"(
        colliders = [{ name = "gate", shape = "plane", normal = [0, -1, 0], position = [0, 1, 0], response = "sense" },
                     { name = "pit", shape = "plane", response = "absorb" }]
        emitters = [{ position = [0, 2.01, 0], disc_radius = 0.5, mass_rate = 4, radius = 0.01, stop = 3 }]
        measurements = [{ kind = "flow", collider = "gate" }, { kind = "flow", collider = "pit" },
                        { kind = "force", collider = "pit" }, { kind = "region" },
                        { kind = "region", name = "shaft", box = { min = [-1, 1.01, -1], max = [1, 1.76, 1] } }])");
    const double grain = 1000 * 4 * pi / 3 * 1e-6, fall = std::sqrt(2 * 2 / gravity);
    bench.until(1).until(2.5);
    EXPECT_NEAR(bench["gate.mass_rate"], 4, 0.02);
    EXPECT_NEAR(bench["pit.rate"], 4 / grain, 5);
    EXPECT_NEAR(bench["pit.force_y"], -4 * gravity * fall, 0.15);
    EXPECT_NEAR(bench["pit.mass"] + bench["all.mass"], 4 * 2.5, grain);
    EXPECT_NEAR(bench["pit.residence"], fall, 1e-4);
    EXPECT_LT(bench["pit.residence_spread"], 1e-4);

    // From 0.25 m to 1 m below the feed, the fall takes as long as it took to get there.
    const double passage = std::sqrt(0.5 / gravity);
    EXPECT_NEAR(bench["shaft.count"], 4 / grain * passage, 5);
    EXPECT_NEAR(bench["shaft.packing"], 4 * passage / 1000 / 3, 1e-5);
    EXPECT_NEAR(bench["shaft.velocity_y"], -0.75 / passage, 0.03);
    EXPECT_NEAR(bench["all.energy"], bench["all.mass"] * gravity * 2.01, 1e-6);

    EXPECT_NEAR(bench.until(4)["pit.mass"], 12, grain);
    EXPECT_EQ(bench["pit.share"], 1);
    EXPECT_TRUE(std::isnan(bench["all.velocity_y"]));
}

TEST(Flow, ACrossingBackIsTakenOff) {
    Bench bench(R"(colliders = [{ name = "line", shape = "plane", position = [0, 1, 0], response = "sense" }]
        particles = [{ position = [0, 0, 0], velocity = [0, 9.81, 0], mass = 2 }]
        measurements = [{ kind = "flow", collider = "line" }])");
    EXPECT_EQ(bench.until(1)["line.mass"], 2);
    EXPECT_EQ(bench.until(2)["line.mass"], 0);
    EXPECT_EQ(bench["line.rate"], -1);
    EXPECT_NEAR(bench["line.residence"], 1, 1e-6);
}

TEST(Flow, AShareCountsEachArrivalOnceHoweverItsRivalsAreListed) {
    Bench bench(R"(colliders = [{ name = "floor", shape = "plane", response = "absorb" },
                     { name = "cup", parent = "floor", shape = "sphere", radius = 0.5, response = "absorb" }]
        particles = [{ position = [0, 1, 0] }, { position = [1, 1, 0] }, { position = [2, 1, 0] }, { position = [3, 1, 0] }]
        measurements = [{ kind = "flow", collider = "cup", among = ["cup", "floor", "cup"] }])");
    EXPECT_EQ(bench.until(1)["cup.share"], 0.25);
}

TEST(Gas, AWarmWallIsDiffuseUnlessItOrTheDefaultMaterialSaysHowMuch) {
    const auto diffuse = [](const std::string& text) { return parse_scene(text).settings.materials.at(1).diffuse; };
    EXPECT_EQ(diffuse("materials.hot.temperature = 500"), 1);
    EXPECT_EQ(diffuse("materials.hot = { temperature = 500, diffuse = 0 }"), 0);
    EXPECT_EQ(diffuse("materials = { hot.temperature = 500, default.diffuse = 0.8 }"), 0.8);
}

TEST(Gas, TakesItsWallsTemperatureAndPressesOnThemAsAnIdealGas) {
    Bench bench(R"(world = { dt = 1e-3, gravity = [0, 0, 0] }
        materials = { default = { temperature = 400 }, helium = { molar_mass = 0.004 } }
        colliders = [{ name = "flask", shape = "sphere", radius = 0.5, hollow = true },
                     { name = "probe", shape = "triangle", vertices = [[0, 0, 0], [0.4, 0, 0], [0, 0.4, 0]], response = "sense" }]
        particles = [{ fill = { min = [0, 0, 0], max = [0.1, 0.1, 0.1] }, count = 4000, speed = 3000, mass = 1e-22, material = "helium" }]
        measurements = [{ kind = "force", collider = "flask" }, { kind = "force", collider = "probe" }, { kind = "region" }])");
    const double energy = 4000 * 1e-22 / 0.004 * molar_gas * 400, pressure = energy / (pi / 6);
    bench.until(0.02).until(0.07);
    EXPECT_NEAR(bench["flask.pressure"], pressure, 0.01 * pressure);
    EXPECT_NEAR(bench["probe.pressure"], pressure, 0.03 * pressure);
    EXPECT_NEAR(bench["all.kinetic_energy"], 1.5 * energy, 0.05 * 1.5 * energy);
}

const std::string pipe_world = R"(world = { dt = 1e-4, gravity = [0, 0, 0] }
    [[colliders]]
    name = "pipe"
    shape = "tube"
    radius = 100
    height = 200
    scale = 0.001
    segments = 48
    caps = true
    material = "steel"
)";

TEST(Gas, PassesADuctAsClausingFoundWithinTheStatedError) {
    Bench bench(R"(materials.steel.temperature = 293
        emitters = [{ surface = "inlet", side = "inside", temperature = 293, outgassing = 1e-3, rate = 1e7 }]
        measurements = [{ kind = "flow", collider = "outlet", among = ["inlet", "outlet"] }]
    )" + pipe_world +
                R"(regions = [
        { name = "inlet", box = { min = [-100, -100, -100], max = [100, -100, 100] }, response = "absorb" },
        { name = "outlet", box = { min = [-100, 100, -100], max = [100, 100, 100] }, response = "absorb" }])");
    constexpr double clausing = 0.514231;
    bench.until(0.005).until(0.02);
    EXPECT_NEAR(bench["outlet.share_error"], std::sqrt(clausing * (1 - clausing) / 2e5), 5e-5);
    // Those still on their way are a little more likely to pass than those that are back already.
    EXPECT_NEAR(bench["outlet.share"], clausing, 4 * bench["outlet.share_error"]);
    const double fed = 1e-3 * 0.028 / (molar_gas * 293);
    EXPECT_NEAR(bench["outlet.mass_rate"], clausing * fed, 0.01 * fed);
}

TEST(Gas, SettlesAtItsOutgassingOverThePumpingSpeed) {
    Bench bench(R"(materials = { steel = { temperature = 293 }, getter = { temperature = 293, sticking = 0.05 } }
        emitters = [{ surface = "pipe", side = "inside", temperature = 293, outgassing = 2e-6, rate = 4e4 }]
        measurements = [{ kind = "flow", collider = "pump" }, { kind = "force", collider = "pipe" }, { kind = "map", collider = "pipe" }]
    )" + pipe_world +
                R"(regions = [
        { name = "pump", box = { min = [-100, 100, -100], max = [100, 100, 100] }, material = "getter" }])");
    const double speed = 0.05 * pi * 0.01 * std::sqrt(molar_gas * 293 / (2 * pi * 0.028));
    bench.until(0.22).until(0.3);
    EXPECT_NEAR(bench["pipe.pressure"], 2e-6 / speed, 0.04 * 2e-6 / speed);
    EXPECT_NEAR(bench["pump.rate"], 4e4, 0.06 * 4e4);
    const SurfaceMap pump = surface_maps(bench.run.world()).at(1);
    EXPECT_NEAR(sum_of(pump.values[std::size_t(MapQuantity::mass)]) / bench["pump.mass"], 1, 1e-12);
    EXPECT_NEAR(bench["pump.count"] / sum_of(pump.values[std::size_t(MapQuantity::hits)]), 0.05, 0.002);
}

TEST(Gas, ReadsTheSameOnceAHeavyBallHasComeAndGone) {
    const std::string gas = R"(materials = { steel = { temperature = 293 } }
        emitters = [{ surface = "pipe", side = "inside", temperature = 293, outgassing = 2e-20, rate = 4e4 }]
        measurements = [{ kind = "flow", collider = "pump" }, { kind = "force", collider = "pipe" },
                        { kind = "map", collider = "pipe" }, { kind = "region" }]
    )";
    const std::string pipe = pipe_world + R"(regions = [
        { name = "pump", box = { min = [-100, 100, -100], max = [100, 100, 100] }, response = "absorb" }])";
    // The molecules' paths depend on their ids, so both worlds have the ball.
    const auto with_ball = [&](const std::string& mass) {
        return Bench("particles = [{ position = [0.01, 0, 0.02], velocity = [0, 300, 0], mass = " + mass + " }]\n" +
                     gas + pipe);
    };
    Bench light = with_ball("1e-30"), heavy = with_ball("1e30");
    light.until(0.001).until(0.01);
    heavy.until(0.001).until(0.01);
    EXPECT_EQ(heavy["pump.mass"], 1e30);
    for (const std::string name : {"pump.mass_rate", "pipe.pressure", "pipe.force_y", "pipe.torque_x", "all.mass"}) {
        EXPECT_NE(light[name], 0) << name;
        EXPECT_EQ(heavy[name], light[name]) << name;
    }
    EXPECT_EQ(heavy.map(MapQuantity::impulse), light.map(MapQuantity::impulse));
    EXPECT_GT(sum_of(heavy.map(MapQuantity::impulse)), 0);
}

TEST(Wear, AnImpactCutsAsFinnieSaysAtEachAngle) {
    for (const double degrees : {5.0, 16.85, 30.0, 60.0, 90.0}) {
        Scene scene = parse_scene("world.gravity = [0, 0, 0]\ncolliders = [" + deck + R"(]
            materials.default = { hardness = 2e9, finnie = 0.5 }
            particles = [{ position = [5, 0.2, 1], radius = 0.1, mass = 3 }]
            measurements = [{ kind = "map", collider = "deck" }])");
        const double angle = degrees * pi / 180, sine = std::sin(angle), cosine = std::cos(angle);
        std::get<0>(scene.particles[0].add.particles)[0].velocity = {10 * cosine, -10 * sine, 0};
        Bench bench(std::move(scene));
        const double shape = degrees < 18.43 ? std::sin(2 * angle) - 3 * sine * sine : cosine * cosine / 3;
        const double volume = 0.5 * 3 * 100 / (4 * 2e9) * shape, area = 200 * std::sin(pi / 4);
        EXPECT_NEAR(bench.until(0.5)["deck.impact_wear"], volume, 1e-18) << degrees;
        EXPECT_NEAR(std::ranges::max(bench.map(MapQuantity::impact_wear)), volume / area, 1e-20);
        EXPECT_EQ(sum_of(bench.map(MapQuantity::hits)), 1);
        EXPECT_NEAR(sum_of(bench.map(MapQuantity::impulse)), 1.5 * 3 * 10 * sine, 1e-9);
        EXPECT_NEAR(sum_of(bench.map(MapQuantity::pressure)), 1.5 * 3 * 10 * sine / area / 0.5, 1e-9);
        EXPECT_EQ(bench["deck.sliding_wear"], 0);
    }
}

TEST(Wear, ABallWearsAsArchardSaysWhileItSlidesAndNotOnceItRolls) {
    Bench bench("colliders = [" + deck + R"(]
        materials.default = { friction = 0.2, hardness = 1e9, archard = 0.01 }
        particles = [{ position = [1, 0.1, 0.2], velocity = [4, 0, 0], radius = 0.1, mass = 3 }]
        measurements = [{ kind = "map", collider = "deck" }])");
    const double slid = 16 / (7 * 0.2 * gravity), volume = 0.01 * 3 * gravity * slid / 1e9;
    EXPECT_NEAR(bench.until(1)["deck.sliding_wear"], volume, 1e-3 * volume);
    EXPECT_NEAR(bench.until(3)["deck.sliding_wear"], volume, 1e-3 * volume);
    EXPECT_NEAR(sum_of(bench.map(MapQuantity::impulse)), 3 * gravity * 3, 1e-6);
}

TEST(Wear, ABedThatAFloorSlidesUnderWearsItByItsWeightTimesTheDistance) {
    Bench bench(R"(materials.default = { friction = 0, restitution = 0, hardness = 1e6, archard = 1 }
        colliders = [{ name = "belt", shape = "tube", radius = 9, height = 2, caps = true, position = [3, -1, 1], surface_velocity = [0.5, 0, 0] },
                     { shape = "box", size = [0.1, 9, 0.1], hollow = true }]
        particles = [{ fill = { min = [-0.05, 0, -0.05], max = [0.05, 0.2, 0.05] }, count = 60, radius = 0.014, mass = 0.5 }]
        measurements = [{ kind = "map", collider = "belt" }])");
    const double before = bench.until(1)["belt.sliding_wear"];
    EXPECT_NEAR(bench.until(1.5)["belt.sliding_wear"] - before, 30 * gravity * 0.25 / 1e6, 1e-6);
}

TEST(Tallies, ChangeNoPathAndDependOnNoThreadCountGroupingOrRestore) {
    const std::string rain = R"(world.particle_collisions = false
        materials.default = { restitution = 0.1, rolling_friction = 0.3 }
        colliders = [{ name = "bin", shape = "tube", radius = 0.2, height = 0.2, segments = 24, caps = true }]
        particles = [{ fill = { inside = "bin" }, count = 1500, radius = [0.008, 0.01], speed = 0.5 }]
        script = [{ time = 0.45, action = "add_particles", position = [0, 0, 0], radius = 0.05 }]
    )";
    for (const std::string& scene : {poured_bin, rain}) {
        Bench whole(scene + bin_gauges), stepped(scene + bin_gauges, 3);
        const World& world = whole.until(0.6).run.world();
        while (stepped.run.world().steps() < world.steps()) {
            stepped.run.advance();
            if (stepped.run.world().steps() % 25 == 0) stepped.run.restore(stepped.run.checkpoint());
        }
        EXPECT_TRUE(stepped.run.checkpoint().world.tallies == world.snapshot().tallies);
        EXPECT_EQ(stepped.run.world().survey().kinetic_energy, world.survey().kinetic_energy);
        EXPECT_EQ(Bench(scene).until(0.6).run.world().hash(), world.hash());
        EXPECT_GT(sum_of(whole.map(MapQuantity::hits)), 100);
    }
}

TEST(Tallies, AreTheSumsOfTheEventsOnManyCollidersAndTrianglesAtEverySimdWidth) {
    std::string posts;
    for (const std::string x : {"-0.6", "-0.3", "0", "0.3", "0.6"})
        posts += R"({ parent = "room", shape = "sphere", radius = 0.14, position = [)" + x + ", 0, 0] },";
    const Scene scene = parse_scene(R"(materials.default = { restitution = 1, friction = 0 }
        particles = [{ fill = { min = [-0.5, -0.9, -0.5], max = [0.5, 0.9, 0.5] }, count = 3000, speed = 90 }]
        measurements = [{ kind = "force", collider = "room" }, { kind = "map", collider = "room" }]
        colliders = [)" + posts + R"({ name = "room", shape = "tube", radius = 1, height = 2, segments = 30000 }])");
    const Simd widest = active_simd();
    std::vector<SavedTallies> tallies;
    for (const Simd simd : {Simd::baseline, Simd::avx2, widest}) {
        limit_simd(simd);
        carom::Run run(scene, {.threads = unsigned(tallies.size() + 1)});
        run.advance(8);
        tallies.push_back(run.checkpoint().world.tallies);

        std::array<Vec3d, 6> impulses{};
        std::vector<double> hits(60000);
        for (const Event& event : run.events()) {
            impulses.at(event.other) -= event.normal * event.impulse;
            if (event.feature != no_feature) ++hits[event.feature];
        }
        for (ColliderId id = 0; id < impulses.size(); ++id)
            EXPECT_LT(length(run.world().tally(id).impulse - impulses[id]), 1e-9 * length(impulses[id]));
        EXPECT_TRUE(surface_maps(run.world())[0].values[std::size_t(MapQuantity::hits)] == hits);
        EXPECT_GT(sum_of(hits), 1000);
    }
    EXPECT_TRUE(tallies[0] == tallies[1] && tallies[0] == tallies[2]);
}

TEST(Tallies, GoOnFromARecording) {
    const Scratch folder;
    const std::string text = "colliders = [" + deck + R"(]
        emitters = [{ position = [3, 1, 1], rate = 20, radius = 0.02, speed = 1, cone_degrees = 40 }]
        measurements = [{ kind = "force", collider = "deck" }, { kind = "map", collider = "deck" }])";
    Bench live(text);
    record(folder / "a.carom", live.run, {}, 300);
    const Replay replay(Recording(folder / "a.carom"), 300, {.threads = 1});
    EXPECT_EQ(replay.run().scene().measurements, live.run.scene().measurements);
    EXPECT_TRUE(replay.run().checkpoint().world.tallies == live.until(1.25).run.checkpoint().world.tallies);
    EXPECT_LT(live["deck.force_y"], 0);
}

TEST(Measurements, ThatCouldGiveNothingAreRefused) {
    const auto with = [](const std::string& text) {
        return refusal(
            [&] { std::ignore = parse_scene("colliders = [{ name = \"a\", shape = \"plane\" }]\n" + text); });
    };
    EXPECT_THAT(with(R"(measurements = [{ kind = "flow", collider = "a" }])"), HasSubstr(":2: 'collider' has no flow"));
    EXPECT_THAT(with(R"(measurements = [{ kind = "map", collider = "a" }])"), HasSubstr("a mesh or a tube"));
    EXPECT_THAT(with(R"(measurements = [{ kind = "region" }, { kind = "region" }])"), HasSubstr("another 'name'"));
    EXPECT_THAT(with(R"(measurements = [{ kind = "region", name = "=x" }])"), HasSubstr("spreadsheet"));
    EXPECT_THAT(with("measurements = [{ kind = \"region\" }]\nexpect = [{ measurement = \"all.mas\", value = 1 }]"),
                HasSubstr("did you mean 'all.mass'"));
    EXPECT_THAT(with("materials.default.molar_mass = 28"), HasSubstr("kg/mol"));
    EXPECT_THAT(with("emitters = [{ outgassing = 1, rate = 1 }]"), HasSubstr("'temperature'"));
}

}  // namespace
}  // namespace carom
