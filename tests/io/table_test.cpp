#include <gmock/gmock.h>

#include <bit>
#include <random>

#include "carom/io/event_table.hpp"
#include "carom/sim/world.hpp"
#include "io/particle_files.hpp"

namespace carom {
namespace {

using ::testing::HasSubstr;

TEST(ParticleTable, ReadsTheSameHoweverItWasSaved) {
    const std::vector<Particle> expected{{.position = {0.5, 1, 0}, .velocity = {2, 0, 0}, .radius = 0.05},
                                         {.position = {-1, 2.5, 1.125}, .radius = 0.1}};
    for (const std::string_view text : {
             "x,y,z,vx,radius\n0.5,1,0,2,0.05\n-1,2.5,1.125,0,0.1\n",
             "\xef\xbb\xbfx,y,z,vx,radius\r\n0.5,1,0,2,0.05\r\n-1,2.5,1.125,0,0.1",
             "x,y,z,vx,radius\r0.5,1,0,2,0.05\r-1,2.5,1.125,0,0.1\r",
             "sep=;\nx;y;z;vx;radius\n0,5;1;0;2;0,05\n-1;2,5;1,125;0;0,1\n;;;;\n",
             "x\ty\tz\tvx\tradius\n0,5\t1\t0\t2\t0,05\n-1\t2,5\t1,125\t\t0,1\n",
             "x,y,z,vx,radius\n\"0,5\",1,0,2,\"0,05\"\n-1,\"2,5\",\"1,125\",0,\"0,1\"\n",
             "x,y,z,vx,radius\n\" 0.5 \",1,0,2,0.05\n-1,2.5,1.125,0,0.1\n",
             "# x y z vx radius\n  0.5  1\t0 2 5e-2\n# a remark\n-1 2.5 1.125 0 .1 \n",
             "Seeds, run \"4\n\nX (m), Y [m], Z, V_x (m/s), Radius,\n0.5, 1, 0, +2, 0.05,\n\n -1, 2.5, 1.125, 0, 0.1\n",
             "colour,radius,z,y,x,vx,fy,note\n#f00,0.05,0,1,0.5,2,9,\"a,\n\"\"b\"\"\"\n#0f0,0.1,1.125,2.5,-1,0,9,5\" "
             "pipe\n",
             "\"id\",\"x\",\"y\",\"z\",\"vx\",\"radius\"\nA,0.5,1,0,2,0.05\n# B,0,0,0,0,0\nC,-1,2.5,1.125,0,0.1\n",
         }) {
        EXPECT_EQ(particles_from(text), expected) << text;
    }
}

TEST(ParticleTable, DefaultsFillWhatIsAbsentOrEmpty) {
    const Particle defaults{.velocity = {1, 2, 3}, .radius = 0.5, .material = 2};
    Particle expected = defaults;
    expected.position = {7, 8, 9};
    expected.velocity.y = 4;
    EXPECT_EQ(particles_from("x,y,z,vy,radius\n7,8,9,4,\n", {defaults}), std::vector{expected});
}

TEST(ParticleTable, AFaultIsNamedWithItsLine) {
    for (const auto& [text, message] : std::initializer_list<std::pair<std::string_view, std::string_view>>{
             {"x,y,z\n0,0,0\n1,2\n", "seeds.csv:3: the header has 3 cells, but this row has 2"},
             {"x,y,z\n0,5,1,5,2,5\n", "this row has 6"},
             {"x,y,z\n\n1,2,three\n", "seeds.csv:3: z is 'three', which is not a number"},
             {"x,y,z\n#1,2,3\n#DIV/0!,2,3\n", "seeds.csv:3: x is '#DIV/0!', which is not a number"},
             {"id,x,y,z\n#1,1,2,3\n", "may be data or a comment"},
             {"x,y,z\n1,,3\n", "seeds.csv:2: y is empty"},
             {"x,y,z\n1,2,inf\n", "z is 'inf', but must be finite"},
             {"x,y,z\n1,2,1e16\n", "past the limit"},
             {"x,y,z\n1,2,\"3\"4\n", "which is not a number"},
             {"x,y,z,radius\n1,2,3,-1\n", "must not be negative"},
             {"x,y,z,mass\n1,2,3,0\n", "must be positive"},
             {"x,y,z,note\n1,2,3,\"a\nb\"\n1,2,3,\"open\n1,2,3,\n", "seeds.csv:4: a quote is opened and never closed"},
             {"x\ty\tz\n1,234\t2\t3\n", "no thousands separator"},
             {"x;y;z\n0,5;1.234;3\n", "no thousands separator"},
             {"Title\nx,y,z,raduis\n", "seeds.csv:2: unknown column 'raduis'; did you mean 'radius'?"},
             {"x,y,z,vx,vy,vc\n", "did you mean 'vz'?"},
             {"x,y,z,X\n", "has 'x' twice"},
             {"Title\nx,y,zz\n1,2,3\n", "seeds.csv:2: the header lacks 'z'"},
             {"1,2,3\n", "seeds.csv:1: needs a header row that names x,y,z"},
             {{"\xff\xfex\0,\0y\0", 8}, "save it as UTF-8"},
             {"", "seeds.csv: is empty"},
         }) {
        EXPECT_THAT(table_refusal(text), HasSubstr(message));
    }
    EXPECT_EQ(table_refusal("x,y,z,fx,nx,wt,r,g,b,type,mask,mass\n"), "accepted");
}

TEST(ParticleTable, ALongFileKeepsItsOrderAndItsLinesOnAnyThreads) {
    constexpr std::size_t rows = 40'000;
    std::string text = "x,y,z,note\n";
    for (std::size_t row = 0; row < rows; ++row)
        text += std::to_string(row) + ",0,0,\"looks like\n1,2,3,\"\"a row\"\"\"\n";
    const std::string faulty = text + "first,0,0,\n" + text;
    for (const unsigned threads : {1, 3}) {
        const std::vector<Particle> particles = particles_from(text, {}, threads);
        ASSERT_EQ(particles.size(), rows);
        for (std::size_t row = 0; row < rows; ++row) ASSERT_EQ(particles[row].position.x, double(row));
        EXPECT_THAT(table_refusal(faulty, {}, threads), HasSubstr(":80002: x is 'first'"));
    }
}

TEST(ParticleTable, AStateLoadsAgainToTheBit) {
    World world;
    world.add_particle(
        {.position = {0.1, 1.0 / 3, -1e-300}, .velocity = {1e14, 0, 2}, .spin = {1, 2, 3}, .radius = 0.3});
    const Scratch scratch;
    OutputFile file(scratch / "state.csv");
    write_state(file, world, Workers(1));
    file.commit();

    const std::string text = contents_of(file.path());
    EXPECT_THAT(text,
                ::testing::StartsWith("id,x,y,z,vx,vy,vz,wx,wy,wz,radius,mass\n0,0.1,0.3333333333333333,-1e-300,"));
    std::vector<Particle> expected = world.particles();
    for (Particle& particle : expected) particle.born = infinity;  // A file holds no ages.
    EXPECT_EQ(particles_from(text), expected);
}

TEST(EventTable, EventsAndAwkwardNamesReadBackExactly) {
    const std::vector<Collider> colliders{{.name = "floor"}, {.name = "Wand, \"süd\"\n2"}, {.name = " 7 "}, {}};
    std::mt19937_64 random(1);
    const auto any = [&] { return std::bit_cast<double>(random() & ~(std::uint64_t{1} << 52)); };
    std::vector<Event> events(7000);
    for (std::uint32_t i = 0; i < events.size(); ++i) {
        events[i] = {any(),
                     EventKind(i % 6),
                     i % 5 == 0,
                     ~i,
                     i % 4,
                     std::int32_t(i % 3) - 1,
                     {any(), any(), any()},
                     {0, 1, 0},
                     any(),
                     any()};
    }
    const Scratch scratch;
    OutputFile file(scratch / "events.csv");
    EventWriter(file, Workers(3)).write(events, colliders);
    file.commit();

    EventReader reader(file.path());
    for (const Event& event : events) {
        std::optional<NamedEvent> found = reader.next();
        ASSERT_TRUE(found);
        ASSERT_EQ(found->collider, named(event, colliders).collider);
        if (!found->pair) found->other = event.other;
        ASSERT_EQ(static_cast<const Event&>(*found), event);
    }
    EXPECT_FALSE(reader.next());
}

TEST(EventTable, HasTheStatedColumnsAndTheShortestNumbers) {
    const Scratch scratch;
    OutputFile file(scratch / "events.csv");
    const std::array events{Event{.time = 0.1, .particle = 4, .normal = -Vec3d{0, 1, 0}, .speed = 2, .impulse = 1e-7}};
    EventWriter(file, Workers(1)).write(events, {});
    file.commit();
    EXPECT_EQ(contents_of(file.path()),
              "time,kind,particle,other,feature,x,y,z,nx,ny,nz,speed,impulse\n0.1,impact,4,#0,,0,0,0,0,-1,0,2,1e-07\n");
}

}  // namespace
}  // namespace carom
