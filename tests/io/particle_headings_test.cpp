#include <gmock/gmock.h>

#include <numbers>

#include "carom/sim/world.hpp"
#include "io/particle_files.hpp"

namespace carom {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using TextPairs = std::initializer_list<std::pair<std::string, std::string>>;

/// The particle of a file that has these columns and cells beside x, y and z.
Particle particle_with(const std::string& headings, const std::string& cells, const ParticleDefaults& defaults = {}) {
    return particles_from("x,y,z," + headings + "\n0,0,0," + cells + "\n", defaults).at(0);
}

TEST(ParticleHeadings, OtherProgramsTablesGiveTheSameParticle) {
    const std::vector<Particle> expected{
        {.position = {1, 2, 3}, .velocity = {4, 5, 6}, .spin = {7, 8, 9}, .radius = 0.05, .mass = 2}};
    const std::string row = "\n1,2,3,4,5,6,7,8,9,0.05,2\n", diameter_row = "\n1,2,3,4,5,6,7,8,9,0.1,2\n";
    for (const std::string& text : {
             // ParaView's Save Data, and the export of its spreadsheet view.
             R"("Points:0","Points:1","Points:2","v:0","v:1","v:2","omega:0","omega:1","omega:2","radius","mass")" +
                 row,
             "Points_0,Points_1,Points_2,U_0,U_1,U_2,spin_0,spin_1,spin_2,Radius,Mass" + row,
             // EDEM, OVITO and MATLAB.
             "Q01 : Particle Position X:,Q02 : Particle Position Y:,Q03 : Particle Position Z:,Q04 : Particle Velocity "
             "X:,"
             "Q05 : Particle Velocity Y:,Q06 : Particle Velocity Z:,Q07 : Particle Angular Velocity X:,"
             "Q08 : Particle Angular Velocity Y:,Q09 : Particle Angular Velocity Z:,Q10 : Particle Diameter:,"
             "Q11 : Particle Mass:" +
                 diameter_row,
             "Position.X,Position.Y,Position.Z,Velocity.X,Velocity.Y,Velocity.Z,Angular Velocity.X,Angular Velocity.Y,"
             "Angular Velocity.Z,Radius,Mass" +
                 row,
             "pos_1,pos_2,pos_3,vel_1,vel_2,vel_3,omega_1,omega_2,omega_3,dia,m (kg)" + diameter_row,
             "x_m,y_m,z_m,vx_m_s,vy_m_s,vz_m_s,wx_rad_s,wy_rad_s,wz_rad_s,diameter_m,mass_kg" + diameter_row,
             "X Position,Y Position,Z Position,u,v,w,spin[0],spin[1],spin[2],r,particleMass" + row,
             "Particle position x, y, z\nx,y,z,vx,vy,vz,wx,wy,wz,radius,mass" + row,
             std::string("x;y;z;vx;vy;vz;wx;wy;wz;r;mass\n[mm];[mm];[mm];cm/s;cm/s;cm/s;;;;mm;g\n"
                         "1000;2000;3000;400;500;600;7;8;9;50,0;2000\n"),
             std::string("# x (cm) y (cm) z (cm) vx vy vz wx wy wz radius [mm] mass\n100 200 300 4 5 6 7 8 9 50 2\n"),
         }) {
        const LoadedParticles loaded = load_particles(text);
        EXPECT_EQ(loaded.particles, expected) << text;
        EXPECT_THAT(loaded.warnings, IsEmpty()) << text;
    }
}

TEST(ParticleHeadings, UnitsAreConverted) {
    for (const auto& [heading, cell] : TextPairs{{"radius (mm)", "127"},
                                                 {"Diameter [in]", "10"},
                                                 {"diameter_cm", "25.4"},
                                                 {"radius in mm", "127"},
                                                 {"R/µm", "127000"},
                                                 {"radius (\xb5m)", "127000"},
                                                 {"\"Radius, mm\"", "127"}}) {
        EXPECT_DOUBLE_EQ(particle_with(heading, cell).radius, 0.127) << heading;
    }
    for (const auto& [heading, cell] : TextPairs{{"vy (km/h)", "18"},
                                                 {"vy [mm s^-1]", "5000"},
                                                 {"velocity_y_cm_per_s", "500"},
                                                 {"velocity:1", "5"},
                                                 {"Velocity : Y (m/s)", "5"}}) {
        EXPECT_EQ(particle_with(heading, cell).velocity, (Vec3d{0, 5, 0})) << heading;
    }
    EXPECT_EQ(particles_from("x,y,z,radius\n-,-,-,mm\n1,2,3,500\n"),
              (std::vector<Particle>{{.position{1, 2, 3}, .radius = 0.5}}));
    EXPECT_DOUBLE_EQ(particle_with("wz (rpm)", "60").spin.z, 2 * std::numbers::pi);
    EXPECT_DOUBLE_EQ(particle_with("omega_z_deg_s", "180").spin.z, std::numbers::pi);
    EXPECT_DOUBLE_EQ(particle_with("weight (lb)", "1").mass, 0.45359237);
}

TEST(ParticleHeadings, AUnitIsNotTakenForAnotherWithTheSameLetters) {
    for (const std::string heading : {"vx (m/ms)", "vx_m_ms", "vx [m ms^-1]", "mass (Mg)", "mass_Mg"})
        EXPECT_THAT(table_refusal("x,y,z," + heading + "\n"), HasSubstr(":1: the column '" + heading + "'"));
    EXPECT_EQ(particle_with("VX_MM_S", "5000").velocity.x, 5);
    EXPECT_EQ(particle_with("vx (ms-1)", "5").velocity.x, 5);
    EXPECT_EQ(particle_with("MASS_MG", "5e6").mass, 5);
}

TEST(ParticleHeadings, ADensityGivesTheMassOfABall) {
    EXPECT_DOUBLE_EQ(particle_with("diameter,density", "2,3", {{.mass = 5}}).mass, 4 * std::numbers::pi);
    EXPECT_DOUBLE_EQ(particle_with("density (g/cm³)", "3", {{.radius = 1}}).mass, 4000 * std::numbers::pi);
    EXPECT_EQ(particle_with("radius,density,mass", "1,3,7").mass, 7);
    EXPECT_THAT(load_particles("x,y,z,density\n0,0,0,3\n").warnings, ElementsAre(HasSubstr("the column 'density'")));
    EXPECT_THAT(table_refusal("x,y,z,density\n", {.draws_sizes = true}), HasSubstr("needs a column of radii"));
    EXPECT_THAT(table_refusal("x,y,z,r,density\n0,0,0,1,0\n"), HasSubstr("density is '0', but must be positive"));
}

TEST(ParticleHeadings, AnUnclearOneIsRefusedByName) {
    for (const std::string heading :
         {"d", "D (mm)", "size", "Particle Size", "volume", "Equivalent Diameter", "radius_px", "radius_in", "m",
          "weight", "rho", "mass_amu", "vx_kts", "velocity_1", "r_p", "vx_ft_min", "wx_rev_s", "density_lb_ft3"}) {
        EXPECT_THAT(table_refusal("x,y,z," + heading + "\n"), HasSubstr(":1: the column '" + heading + "' may hold"));
    }
    for (const auto& [header, message] : TextPairs{
             {"x,y,z,diamter", "did you mean 'diameter'?"},
             {"x,y,z,radius (px)", "'radius (px)' is in 'px', but must be in one of m, cm, mm"},
             {"x,y,z,radius_mm,radius_cm", "has 'radius' twice, as 'radius_mm' and as 'radius_cm'"},
             {"pos_x,pos_y,pos_z,Points:0", "has 'x' twice"},
             {"x y z (mm)", "the columns 'x' and 'z (mm)' must state the same unit"},
             {"TIME:,1\nQ01 : Particle Position X: ,0.1,0.2", "has a row for each quantity"},
         }) {
        EXPECT_THAT(table_refusal(header + "\n"), HasSubstr(message));
    }
    // Where the scene gives the quantity, nothing is lost by ignoring such a column.
    EXPECT_EQ(particle_with("size,m", "3,4", {{.radius = 1, .mass = 2}}), (Particle{.radius = 1, .mass = 2}));
}

TEST(ParticleHeadings, WhatMeansSomethingElseIsIgnoredAndListed) {
    for (const auto& [headings, listed] : TextPairs{
             {"r,g,b", "'r', 'g', 'b'"},
             {"r,theta,phi", "'r', 'theta', 'phi'"},
             {"u,v,v0", "'u', 'v', 'v0'"},
             {"V1,V2,V3", "'V1', 'V2', 'V3'"},
             {"mass_flow,velocity,x_old", "'mass_flow', 'velocity', 'x_old'"},
             {"type,material,Points:0", "'type', 'material', 'Points:0'"},
         }) {
        const LoadedParticles loaded = load_particles("id,x,y,z," + headings + ",\n7,0,0,0,1,2,3,\n");
        EXPECT_EQ(loaded.particles, std::vector<Particle>(1)) << headings;
        EXPECT_THAT(loaded.warnings, ElementsAre(::testing::EndsWith("seeds.csv:1: ignored the columns " + listed)));
    }
    EXPECT_EQ(particle_with("size,d,r,diameter (px),radius", "1,2,3,4,5").radius, 5);
    EXPECT_EQ(particle_with("r,diameter", "1,6").radius, 3);
    EXPECT_EQ(particle_with("U:0,U:1,U:2,vx", "1,2,3,4").velocity, (Vec3d{4, 0, 0}));
}

TEST(ParticleTable, ARowOfTotalsIsNoParticle) {
    for (const std::string_view text :
         {"name,x,y,z\na,1,1,0\nb,2,3,0\nTotal,3,4,0\n", "x,y,z\n1,1,0\n2,3,0\nSUM:,4,\n",
          "x,y,z,note\n1,1,0,\n2,3,0,totally new\n3,4,0,Grand Total\n",
          "id,x,y,z,note\na,1,1,0,max\nb,2,3,0,total loss\nSumme,3,4,0,\n",
          "id,x,y,z\n1,1,1,0\n2,2,3,0\nGesamtergebnis,3,4,0\n", "id,x,y,z\n1,1,1,0\n2,2,3,0\n合计,3,4,0\n"}) {
        const LoadedParticles loaded = load_particles(text);
        EXPECT_EQ(loaded.particles.size(), 2U) << text;
        EXPECT_THAT(loaded.warnings, ::testing::Contains(HasSubstr("seeds.csv:4: ignored this row of totals")));
    }
    for (const std::string label : {"Average", "Max", "Sand Total", "Std. Dev.", "Σ"}) {
        EXPECT_THAT(table_refusal("name,x,y,z\na,1,1,0\n" + label + ",1,1,0\n"),
                    HasSubstr("seeds.csv:3: '" + label + "' may label a summary"));
    }
}

TEST(ParticleTable, AnEmptySizeIsNotDrawnFromARange) {
    EXPECT_THAT(table_refusal("x,y,z,radius\n0,0,0,\n", {.draws_sizes = true}), HasSubstr(":2: radius is empty"));
}

TEST(ParticleTable, AColumnChoosesMaterialsByNameOrByType) {
    const std::vector<Material> materials{{}, {.name = "sand"}, {.name = "steel"}};
    const ParticleDefaults by_name{.particle{.material = 1}, .materials = materials};
    EXPECT_EQ(particle_with("Material", "steel", by_name).material, 2);
    EXPECT_EQ(particle_with("material", "", by_name).material, 1);
    EXPECT_THAT(table_refusal("x,y,z,material\n0,0,0,stele\n", by_name),
                HasSubstr(":2: material is 'stele', which is no material of the scene; did you mean 'steel'?"));
    EXPECT_THAT(table_refusal("x,y,z,material\n0,0,0,2\n", by_name), HasSubstr("say what numbers mean with types"));

    const ParticleDefaults by_type{.materials = materials, .types = {{"7", 2}, {"fine", 1}}};
    EXPECT_EQ(particle_with("material,type", "sand,7.0", by_type).material, 2);
    EXPECT_EQ(particle_with("Particle Type", "fine", by_type).material, 1);
    EXPECT_EQ(particle_with("material", "7", by_type).material, 2);
    EXPECT_THAT(table_refusal("x,y,z\n", by_type), HasSubstr("has no column 'type'"));
}

TEST(ParticleTable, AStateKeepsMaterialsOnRequest) {
    const std::vector<Material> materials{
        {}, {.name = "Kies, grün"}, {.name = "=1+1"}, {.name = "'=1+1"}, {.name = "max"}};
    World world({.materials = materials});
    world.add_particle({});
    for (std::size_t id = 0; id < materials.size(); ++id) world.add_particle({.material = MaterialId(id)});
    const Scratch scratch;
    OutputFile file(scratch / "state.csv");
    write_state(file, world, Workers(1), true);
    file.commit();

    const std::string text = contents_of(file.path());
    EXPECT_THAT(text, ::testing::Not(HasSubstr(",="))) << "a spreadsheet would run it";
    std::vector<std::optional<MaterialId>> found;
    for (const Particle& particle : particles_from(text, {.materials = materials})) found.push_back(particle.material);
    EXPECT_THAT(found, ElementsAre(std::nullopt, 0, 1, 2, 3, 4));
}

}  // namespace
}  // namespace carom
