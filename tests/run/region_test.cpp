#include <gmock/gmock.h>

#include "carom/run/run.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace carom {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Three squares in a row along x, each in a part of its own.
std::vector<std::pair<std::string, std::string>> files_with_parts() {
    std::string obj = "o whole\n", stl;
    for (int x = 0; const std::string name : {"near", "mid plate", "far"}) {
        const std::string low = std::to_string(x), high = std::to_string(++x);
        const std::array corners{low + " 0 0\n", low + " 0 1\n", high + " 0 1\n", high + " 0 0\n"};
        obj += "g " + name + "\n";
        for (const std::string& corner : corners) obj += "v " + corner;
        obj += "f -4 -3 -2\nf -4 -2 -1\n";
        stl += "solid " + name + "\n";
        for (const std::size_t second : {1, 2}) {
            stl += "facet normal 0 1 0\nouter loop\nvertex " + corners[0] + "vertex " + corners[second];
            stl += "vertex " + corners[second + 1] + "endloop\nendfacet\n";
        }
        stl += "endsolid " + name + "\n";
    }
    // The buffer holds the floats 0 0 0, 0 0 1, 1 0 1, 1 0 0.
    const std::string gltf = R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0, 1, 3]}],
        "nodes": [{"name": "near", "mesh": 0}, {"name": "mid plate", "children": [2], "translation": [1, 0, 0]},
                  {"mesh": 0}, {"name": "far", "mesh": 0, "translation": [2, 0, 0]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 6}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}],
        "buffers": [{"byteLength": 48, "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAAAAAAAAAAAAAIA/AACAPwAAAAAAAIA/AACAPwAAAAAAAAAA"}]})";
    return {{"m.obj", obj}, {"m.stl", stl}, {"m.gltf", gltf}};
}

TEST(Regions, TakeTheirOwnMaterialAndResponseAndKeepTheFilesTriangleNumbers) {
    const Scratch folder;
    for (const auto& [file, contents] : files_with_parts()) {
        folder.write(file, contents);
        const auto scene_with = [&, &name = file](const std::string& regions) {
            return parse_scene(std::string(R"(world.gravity = [0, 0, 0]
                materials.rubber.restitution = 0.9
                particles = [{ position = [1.2, 1, 0.9], velocity = [0, -1, 0] }, { position = [3.2, 2, 0.2], velocity = [0, -1, 0] },
                             { position = [5.2, 3, 0.9], velocity = [0, -1, 0] }]
                colliders = [{ name = "sheet", shape = "mesh", scale = [2, 1, 1], file = ")")
                                   .append(name)
                                   .append("\", regions = [")
                                   .append(regions)
                                   .append("] }]"),
                               folder / "s.toml");
        };
        carom::Run run(scene_with(R"({ name = "pad", part = "mid plate", material = "rubber" },
                              { name = "drain", box = { min = [2, 0, 0], max = [3, 0, 1] }, response = "absorb" })"));
        run.advance(1000);
        std::vector<std::string> seen;
        for (const Event& event : run.events())
            seen.push_back(run.world().colliders()[event.other].name + std::to_string(event.feature));
        EXPECT_THAT(seen, ElementsAre("sheet0", "pad3", "drain4")) << file;
        EXPECT_EQ(run.world().particle_count(), 2U);
        EXPECT_NEAR(run.world().particle(1).velocity.y, 0.9, 1e-12);

        EXPECT_THAT(refusal([&] { scene_with(R"({ name = "a", part = "neer" })"); }), HasSubstr("did you mean 'near'"));
        EXPECT_THAT(refusal([&] { scene_with(R"({ name = "a", box = { min = [5, 0, 0], max = [6, 0, 1] } })"); }),
                    HasSubstr("runs from [0, 0, 0] to [3, 0, 1]"));
    }
}

TEST(Regions, LeaveTheirColliderClosedForAFill) {
    const Scene scene = parse_scene(R"(particles = [{ fill = { inside = "can" }, count = 200 }]
        [[colliders]]
        name = "can"
        shape = "tube"
        radius = 100
        height = 200
        caps = true
        scale = 0.01
        position = [5, 0, 0]
        regions = [{ name = "lid", box = { min = [-100, 100, -100], max = [100, 100, 100] }, response = "absorb" }])");
    const Scratch folder;
    write_scene(scene, folder / "saved.toml");
    for (const Scene& form : {scene, read_scene(folder / "saved.toml")}) {
        const std::vector<Particle> particles = carom::Run(form).world().particles();
        EXPECT_EQ(particles.size(), 200U);
        for (const Particle& particle : particles) {
            EXPECT_LT(square(particle.position.x - 5) + square(particle.position.z), 1);
            EXPECT_LT(abs(particle.position.y), 1);
        }
    }
}

}  // namespace
}  // namespace carom
