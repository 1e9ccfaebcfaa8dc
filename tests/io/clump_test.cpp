#include <gmock/gmock.h>

#include "carom/io/clump_table.hpp"
#include "carom/io/scene.hpp"
#include "carom/math/geometry.hpp"
#include "carom/sim/world.hpp"
#include "io/particle_files.hpp"
#include "support/near.hpp"

namespace carom::clump_test {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

using Refusals = std::initializer_list<std::pair<std::string, std::string>>;

const std::vector<ClumpSphere> two_spheres{{{-0.5, 0, 0.25}, 0.5}, {{0.5, 2, 0}, 0.125}};
const std::vector<Clump> shapes{{"rod", {{{-1, 0, 0}, 1}, {{1, 0, 0}, 1}}}, {"=max", two_spheres}};
const std::string rod = "clumps.rod.spheres = [[-1, 0, 0, 1], [1, 0, 0, 1]]\n";

std::vector<ClumpSphere> spheres_in(const std::string& text) {
    return read_clump_spheres(Scratch().write("grain.txt", text));
}

TEST(ClumpTable, ReadsTheSameHoweverItWasSaved) {
    for (const char* text : {
             "-0.5 0 0.25 0.5\n0.5 2 0 0.125\n",
             "# Made by hand\n#9 9 9 9\n\n  -5e-1\t0\t.25\t0.5\r\n# the small one\n0.5  2  0  0.125",
             "x,y,z,r\n-0.5,0,0.25,0.5\n0.5,2,0,0.125\n# Mass: 1\n",
             "# Spheres: x y z r\n-0.5,0,0.25,0.5,\n0.5,2,0,0.125,\n",
             "# r z y x\n0.5,0.25,0,-0.5\n0.125,0,2,0.5\n",
             "\xef\xbb\xbf;;;\r-0,5;0;0,25;0,5\r0,5;2;0;0,125\r",
             "A grain\ntype|X (mm)|Y (mm)|Z (mm)|Radius (mm)\n1|-500|0|250|500\n1|500|2000|0|125\n",
         }) {
        EXPECT_EQ(spheres_in(text), two_spheres) << text;
    }
}

TEST(ClumpTable, AFaultIsNamedWithItsLine) {
    std::string too_many;
    for (std::size_t row = 0; row <= limits::clump_spheres; ++row) too_many += "0 0 0 1\n";
    for (const auto& [text, words] : Refusals{
             {"# Nothing\n", "grain.txt: has no rows"},
             {"x,y,z,r\n", "grain.txt:1: there is no sphere"},
             {"0 0 0 1\n\n1 0 0 0\n", "grain.txt:3: radius is '0', but must be greater than 0"},
             {"0 0 0 1\n1 0 0\n", "grain.txt:2: the first row has 4 cells, but this row has 3"},
             {"# One\n1 0 0 0 1\n", "grain.txt:2: this row has 5 numbers"},
             {"0 0 0 1\n0 nan 0 1\n", "grain.txt:2: y is 'nan'"},
             {"#DIV/0!,0,0,1\n0,0,0,1\n", "grain.txt:1: x is '#DIV/0!'"},
             {"x y z diameter\n0 0 0 1\n", "grain.txt:1: the header lacks 'radius'"},
             {"# x y z d\n0 0 0 1\n", "grain.txt:1: the header lacks 'radius'"},
             {"x y z r (mm)\n0 0 0 1\n", "the same unit"},
             {too_many, "grain.txt:1001: a clump may have at most 1000 spheres"},
         }) {
        EXPECT_THAT(refusal([&, &table = text] { return spheres_in(table); }), HasSubstr(words));
    }
}

TEST(ClumpDefinition, ComesFromAListAFileOrAMesh) {
    const Scratch folder;
    folder.write("grain.txt", "-0.5 0 0.25 0.5\n0.5 2 0 0.125\n");
    folder.write("tetra.obj", "v 5 0 0\nv 6 0 0\nv 5 1 0\nv 5 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
    const Scene scene = read_scene(folder.write("s.toml", R"(
        clumps.listed.spheres = [[-0.5, 0, 0.25, 0.5], [0.5, 2, 0, 0.125]]
        clumps.read = { file = "grain.txt", mesh = "tetra.obj" }
        clumps.fitted = { mesh = "tetra.obj", count = 12 })"));
    const std::vector<Clump>& clumps = scene.settings.clumps;
    ASSERT_EQ(clumps.size(), 3U);
    EXPECT_EQ(clumps[0], (Clump{"listed", two_spheres}));
    EXPECT_EQ(clumps[1], (Clump{"read", two_spheres, scene.mesh_files.at(0).mesh}));
    EXPECT_EQ(clumps[2].mesh, clumps[1].mesh);
    EXPECT_LE(clumps[2].spheres.size(), 12U);
    EXPECT_TRUE(near(mass_properties(clumps[2].spheres).centre, {5.25, 0.25, 0.25}, 0.05));  // The mean of its corners.
    EXPECT_THAT(input_files(scene), ::testing::Contains(folder / "grain.txt"));

    const Scratch elsewhere;
    write_scene(scene, elsewhere / "copy.toml");
    const Scene copy = read_scene(elsewhere / "copy.toml");
    for (std::size_t id = 0; id < clumps.size(); ++id)
        EXPECT_EQ(copy.settings.clumps.at(id).spheres, clumps[id].spheres);
    EXPECT_EQ(*copy.settings.clumps[2].mesh, *clumps[2].mesh);
}

TEST(ClumpDefinition, APoorFitGetsAWarning) {
    const Scratch folder;
    const auto warnings = [&](const std::string& length) {
        folder.write("tetra.obj",
                     "v 0 0 0\nv " + length + " 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
        return read_scene(folder.write("s.toml", "clumps.a = { mesh = 'tetra.obj', count = 1 }")).warnings;
    };
    EXPECT_THAT(warnings("1"), ElementsAre());
    EXPECT_THAT(warnings("30"), ElementsAre(HasSubstr(":1: the spheres of the clump 'a' cover only")));
}

TEST(ClumpDefinition, AFaultIsRefusedAtItsLine) {
    std::string too_many;
    for (std::size_t row = 0; row <= limits::clump_spheres; ++row) too_many += "[0, 0, 0, 1], ";
    for (const auto& [text, words] : Refusals{
             {"[clumps.a]\nspheres = []", "from 1 to 1000 spheres, not 0"},
             {"[clumps.a]\nspheres = [" + too_many + "]", "from 1 to 1000 spheres, not 1001"},
             {"clumps.a.spheres = [[0, 0, 0, 1],\n[1, 0, 0, 0]]", "r greater than 0"},
             {"[clumps.a]\nspheres = [[0, 0, 0]]", "4 numbers"},
             {"[clumps.a]\nspheres = [[0, 0, 0, 1], [1, 0, 0, 1e-9]]", "a millionth"},
             {"\n[clumps.a]", "needs 'spheres', a 'file', or a 'mesh'"},
             {"[clumps.a]\nsphere = [[0, 0, 0, 1]]", "did you mean 'spheres'"},
             {"[clumps.a]\nscale = 2", "the 'radius' of the particles"},
             {"\n[[clumps]]\nname = 'a'", "[clumps.rock]"},
             {"[clumps.a]\ncount = 3", "only with 'mesh'"},
             {"[clumps]\nspheres = [[0, 0, 0, 1]]", "[clumps.rock]"},
             {"\n[clumps.7]\nspheres = [[0, 0, 0, 1]]", "all digits"},
             {rod + "particles = [{ position = [0, 0, 0], clump = 'rods' }]", "did you mean 'rod'"},
             {rod + "emitters = [{ rate = 1, clump = 'rods' }]", "no clump is named 'rods'"},
             {rod + "particles = [{ position = [0, 0, 0], clump = 'rod', quaternion = [0, 0, 0, 0] }]", "not be zero"},
         }) {
        EXPECT_THAT(refusal([&, &scene = text] { return parse_scene(scene, "s.toml"); }),
                    AllOf(StartsWith("s.toml:2: "), HasSubstr(words)));
    }
}

TEST(ClumpDefinition, AnOrientationThatNothingKeepsGetsAWarning) {
    const Scene scene = parse_scene(rod + R"(particles = [
        { position = [0, 0, 0], clump = "rod", euler_degrees = [90, 0, 0], spin = [1, 0, 0] },
        { position = [9, 0, 0], radius = 1, quaternion = [1, 0, 0, 0] },
        { fill = { min = [0, 9, 0], max = [9, 19, 9] }, count = 1, clump = "rod", quaternion = [1, 0, 0, 0] }])");
    const Particle& first = std::get<std::vector<Particle>>(scene.particles[0].add.particles).at(0);
    EXPECT_TRUE(near(rotate(first.orientation, {1, 0, 0}), {0, 0, -1}));
    EXPECT_THAT(scene.warnings, ElementsAre(HasSubstr(":4: 'quaternion' has no effect without 'clump'"),
                                            HasSubstr(":5: 'quaternion' has no effect on a fill")));
}

TEST(ClumpColumns, AStateOfClumpsAndBallsLoadsAgainToTheBit) {
    World world({.clumps = shapes});
    world.add_particle({.position = {0, 9, 0}, .clump = 1, .orientation = from_axis_angle(Vec3d{1, 2, 3}, 0.7)});
    world.add_particle({.position = {9, 0, 0}, .radius = 0.1});
    world.add_particle({.radius = 0.3, .clump = 0});
    const Scratch folder;
    OutputFile file(folder / "state.csv");
    write_state(file, world, Workers(1));
    file.commit();

    const std::string text = contents_of(folder / "state.csv");
    EXPECT_THAT(text, AllOf(StartsWith("id,x,y,z,vx,vy,vz,wx,wy,wz,radius,mass,qx,qy,qz,qw,clump\n"),
                            HasSubstr(",'=max\n"), HasSubstr(",0,0,0,1,\n")));
    World again({.clumps = shapes});
    again.add_particles(particles_from(text, {.clumps = shapes}));
    EXPECT_EQ(again.particles(), world.particles());
}

TEST(ClumpColumns, TheScenesTableSuppliesWhatARowOmits) {
    const ParticleDefaults defaults{.particle = {.clump = 0, .orientation = {1, 0, 0, 0}}, .clumps = shapes};
    const auto rows =
        particles_from("x,y,z,quatw,quati,quatj,quatk,density\n0,0,0,0.8,0,0.6,0,3\n0,0,0,,,,,\n", defaults);
    EXPECT_EQ(rows.at(0).orientation, (Quatd{0, 0.6, 0, 0.8}));
    EXPECT_NEAR(rows[0].mass, 3 * 2 * ball_volume(1.0), 1e-6);
    EXPECT_EQ(rows.at(1), defaults.particle);
}

TEST(ClumpColumns, AnEmptyCellMeansABall) {
    const ParticleDefaults defaults{.particle = {.clump = 0, .orientation = {1, 0, 0, 0}}, .clumps = shapes};
    EXPECT_THAT(particles_from("x,y,z,radius,clump\n0,0,0,2,\n", defaults), ElementsAre(Particle{.radius = 2}));
}

TEST(ClumpColumns, WhatOnlyAClumpCouldUseGetsAWarning) {
    const auto warnings = [](const char* text) { return load_particles(text, {.clumps = shapes}).warnings; };
    EXPECT_THAT(warnings("x,y,z,qx,qy,qz,qw\n0,0,0,0,1,0,0\n"), ElementsAre(HasSubstr(":1: ignored the orientations")));
    EXPECT_THAT(warnings("x,y,z,density\n0,0,0,3\n"), ElementsAre(HasSubstr("ignored the column 'density'")));
    EXPECT_THAT(warnings("x,y,z,density,qx,qy,qz,qw,clump\n0,0,0,3,0,1,0,0,rod\n"), ElementsAre());
}

TEST(ClumpColumns, ADumpGivesOrientations) {
    const std::string head = "ITEM: NUMBER OF ATOMS\n1\nITEM: ATOMS x y z quatw quati quatj";
    const std::string dump = head + " quatk\n0 0 0 0.8 0 0.6 0\n";
    const ParticleDefaults defaults{.particle = {.clump = 0}, .clumps = shapes};
    EXPECT_EQ(particles_from(dump, defaults).at(0).orientation, (Quatd{0, 0.6, 0, 0.8}));
    EXPECT_THAT(load_particles(dump).warnings, ElementsAre(HasSubstr("ignored the columns 'quatw'")));
    EXPECT_THAT(table_refusal(head + "\n0 0 0 1 0 0\n", defaults), HasSubstr(":3: an orientation needs all"));
    EXPECT_THAT(table_refusal(head + " quatk\n0 0 0 0 0 0 0\n", defaults), HasSubstr(":4: the quaternion"));
}

TEST(ClumpColumns, AreIgnoredInASceneWithoutClumps) {
    const LoadedParticles loaded = load_particles("x,y,z,qx,clump\n0,0,0,1,rod\n");
    EXPECT_EQ(loaded.particles.at(0), Particle{});
    EXPECT_THAT(loaded.warnings, ElementsAre(HasSubstr("ignored the columns 'qx', 'clump'")));
}

TEST(ClumpColumns, AFaultIsNamedWithItsLine) {
    for (const auto& [text, words] : Refusals{
             {"x,y,z,clump\n0,0,0,rod\n0,0,0,rdo\n",
              ":3: clump is 'rdo', which is no clump of the scene; did you mean 'rod'"},
             {"x,y,z,clmup\n0,0,0,rod\n", ":1: unknown column 'clmup'; did you mean 'clump'"},
             {"x,y,z,qx,qy,qz\n0,0,0,0,0,1\n", ":1: an orientation needs all"},
             {"x,y,z,qx,qy,qz,qw,clump\n0,0,0,0,0,0,0,rod\n", ":2: the quaternion"},
             {"x,y,z,qx,qy,qz,qw,clump\n0,0,0,1,0,0,,rod\n", ":2: qw is empty"},
         }) {
        EXPECT_THAT(table_refusal(text, {.clumps = shapes}), HasSubstr(words));
    }
}

}  // namespace carom::clump_test
