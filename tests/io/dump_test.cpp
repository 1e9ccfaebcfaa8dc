#include <gmock/gmock.h>

#include <numbers>

#include "io/particle_files.hpp"
#include "support/gzip.hpp"

namespace carom {
namespace {

std::vector<Particle> atoms_in(const std::string& text, const ParticleDefaults& defaults = {{.radius = 7}}) {
    return load_particles(text, defaults, 1, "dump.100").particles;
}

std::string dump_frame(const std::string& atoms, const std::string& box = "pp pp ff\n0 2\n-1 1\n0 4\n") {
    return "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS " + box + "ITEM: ATOMS " + atoms;
}

TEST(Dump, GivesItsLastFrameInTheOrderOfIds) {
    const auto atoms =
        atoms_in(dump_frame("id x y z\n1 0 0 0\n2 0 0 0\n") +
                 dump_frame("id type element x y z vx vy vz omegax omegay omegaz diameter mass \r\n"
                            "9 1 Fe 1 2 3 4 5 6 7 8 9 0.5 2 \r\n4 1 Fe -1 0 0 0 0 0 0 0 0 1 3 \r\n\r\n"));
    ASSERT_EQ(atoms.size(), 2U);
    EXPECT_EQ(atoms[0].position.x, -1);
    EXPECT_EQ(atoms[1], (Particle{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, 0.25, 2}));
}

TEST(Dump, ScalesPositionsByItsBoxEvenIfTilted) {
    const std::string atoms = "id type xs ys zs\n1 1 0.5 0.25 1\n2 1 0 1 0\n";
    EXPECT_EQ(atoms_in(dump_frame(atoms))[0], (Particle{.position = {1, -0.5, 4}, .radius = 7}));
    // The cell's x runs from 0 to 2, and it leans back by 0.5 over y.
    EXPECT_EQ(atoms_in(dump_frame(atoms, "xy xz yz pp pp pp\n-0.5 2 -0.5\n-1 1 0\n0 4 0\n"))[1].position,
              (Vec3d{-0.5, 1, 0}));
}

TEST(Dump, ADensityOutranksTheScenesMass) {
    const std::string text = dump_frame("x y z diameter density\n0 0 0 2 3\n1 1 1 2 3\n");
    EXPECT_DOUBLE_EQ(atoms_in(text, {{.mass = 5}})[0].mass, 4 * std::numbers::pi);
    EXPECT_THAT(refusal([] { atoms_in(dump_frame("x y z density\n"), {}); }),
                ::testing::HasSubstr("needs a column of radii"));
}

TEST(Dump, MayBeGzippedAndLabelled) {
    const std::string frame = dump_frame("x y z\n0 0 0\n1 2 3\n");
    // LIGGGHTS writes the label between the step and the number of atoms.
    const std::string labelled = std::string(frame).insert(frame.find("ITEM: NUMBER"), "ITEM: LABEL\nthe bed\n");
    for (const std::string& text : {labelled, gzipped(frame), gzipped(labelled + labelled)})
        EXPECT_EQ(atoms_in(text).at(1).position, (Vec3d{1, 2, 3}));
}

TEST(Dump, TypesChooseMaterials) {
    using ::testing::HasSubstr;
    const std::string text = dump_frame("id type type x y z fx\n2 3 3 0 0 0 9\n1 1 1 1 1 1 9\n");
    EXPECT_THAT(load_particles(text).warnings,
                ::testing::ElementsAre(HasSubstr(":9: ignored the columns 'type', 'fx'")));

    const LoadedParticles loaded = load_particles(text, {.types = {{"1", 5}, {"3", 2}}});
    EXPECT_EQ(loaded.particles.at(0).material, 5);
    EXPECT_EQ(loaded.particles.at(1).material, 2);
    EXPECT_THAT(loaded.warnings, ::testing::ElementsAre(HasSubstr(":9: ignored the column 'fx'")));

    EXPECT_EQ(atoms_in(text, {.particle{.material = 4}, .types = {{"1", 5}}}).at(1).material, 4);
    EXPECT_THAT(refusal([&] {
                    atoms_in(text, {.types = {{"1", 5}}});
                }),
                HasSubstr("dump.100:10: type is '3', which the scene's 'types' do not list"));
    EXPECT_THAT(refusal([] { atoms_in(dump_frame("x y z\n"), {.types = {{"1", 5}}}); }), HasSubstr("no column 'type'"));
}

TEST(Dump, NamesWhatIsWrong) {
    using ::testing::HasSubstr;
    const auto fault = [](const std::string& text) { return refusal([&] { atoms_in(text); }); };
    const std::string good = dump_frame("x y z\n0 0 0\n1 1 1\n");
    EXPECT_THAT(fault(dump_frame("x y z\n0 0 0\n")), HasSubstr("cut short"));
    EXPECT_THAT(fault(good + "ITEM: TIMESTEP\n5\n"), HasSubstr("cut short"));
    EXPECT_THAT(fault(dump_frame("x y z\n0 0 0\n0 q 0\n")), HasSubstr("dump.100:11: 'q' is not a number"));
    EXPECT_THAT(fault(dump_frame("id x y\n")), HasSubstr("need the columns x y z"));
    EXPECT_THAT(fault("ITEM: UNITS\ncgs\n" + good), HasSubstr("needs 'si'"));
}

}  // namespace
}  // namespace carom
