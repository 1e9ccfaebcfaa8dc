#include <gmock/gmock.h>

#include <numbers>

#include "carom/io/particle_table.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace carom {
namespace {

std::vector<Particle> atoms_in(const std::string& text, const Particle& defaults = {.radius = 7}) {
    const Scratch folder;
    std::vector<Particle> all;
    read_particles(folder.write("dump.100", text), defaults, Workers(1), [&](const ParticleRows& rows) {
        all.insert(all.end(), rows.particles.begin(), rows.particles.end());
    });
    return all;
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
    EXPECT_DOUBLE_EQ(atoms_in(text, {.mass = 5})[0].mass, 4 * std::numbers::pi);
    EXPECT_THAT(refusal([] { atoms_in(dump_frame("x y z density\n"), {}); }),
                ::testing::HasSubstr("needs a column radius"));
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
