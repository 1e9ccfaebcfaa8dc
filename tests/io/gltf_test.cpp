#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "carom/io/mesh_file.hpp"
#include "support/near.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace carom {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

/// A model of one triangle, with corners at the origin and at 1 on the x and y axes, for a test to add to.
class Gltf : public ::testing::Test {
protected:
    Gltf() { primitive()["attributes"]["POSITION"] = add<float>("VEC3", 3, {0, 0, 0, 1, 0, 0, 0, 1, 0}); }

    json& primitive() { return model["meshes"][0]["primitives"][0]; }

    /// Adds an accessor of floats or unsigned bytes, and returns its index.
    template <typename Number>
    std::size_t add(std::string_view type, int count, const std::vector<Number>& numbers) {
        model["accessors"].push_back({{"bufferView", 0},
                                      {"byteOffset", buffer.size()},
                                      {"componentType", sizeof(Number) == 1 ? 5121 : 5126},
                                      {"count", count},
                                      {"type", type}});
        buffer.append(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number));
        model["buffers"][0]["byteLength"] = model["bufferViews"][0]["byteLength"] = buffer.size();
        return model["accessors"].size() - 1;
    }

    Mesh read_as_text(const std::string& uri = "a.bin", const std::string& file = "a.bin", MeshNotes* notes = nullptr) {
        json text = model;
        text["buffers"][0]["uri"] = uri;
        scratch.write(file, buffer);
        return read_mesh(scratch.write("a.gltf", text.dump()), notes);
    }

    Mesh read_as_glb() {
        const auto word = [](std::size_t value) { return std::string(reinterpret_cast<const char*>(&value), 4); };
        std::string text = model.dump();
        text.resize((text.size() + 3) / 4 * 4, ' ');
        const std::string chunks = word(text.size()) + "JSON" + text + word(buffer.size()) + "BIN" + '\0' + buffer;
        return read_mesh(scratch.write("a.glb", "glTF" + word(2) + word(12 + chunks.size()) + chunks));
    }

    std::string gltf_refusal() {
        return refusal([&] { return read_as_text(); });
    }

    /// Binds the first corner to joint 0, the second to joint 1, and the third to both equally.
    void add_skin() {
        model["nodes"] = json::parse(R"([
            {"scale": [0.01, 0.01, 0.01], "children": [1, 2]},
            {"mesh": 0, "skin": 0, "translation": [900, 0, 0]},
            {"children": [3]},
            {"translation": [0, 0, 200]}])");
        primitive()["attributes"]["JOINTS_0"] = add<std::uint8_t>("VEC4", 3, {0, 9, 9, 9, 1, 0, 0, 0, 0, 0, 0, 0});
        primitive()["attributes"]["WEIGHTS_0"] = add<float>("VEC4", 3, {1, 0, 0, 0, 1, 0, 0, 0, 0.5, 0, 0, 0});
        primitive()["attributes"]["JOINTS_1"] = add<std::uint8_t>("VEC4", 3, {0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0});
        primitive()["attributes"]["WEIGHTS_1"] = add<float>("VEC4", 3, {0, 0, 0, 0, 0, 0, 0, 0, 0, 0.5, 0, 0});
        model["skins"] = json::parse(R"([{"joints": [2, 3]}])");
    }

    Scratch scratch;
    std::string buffer;
    json model = json::parse(R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
                                 "bufferViews": [{"buffer": 0}]})");
    const Mesh triangle{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, {{0, 1, 2}}};
};

TEST_F(Gltf, ASkinnedMeshFollowsItsJointsAndNotItsNode) {
    add_skin();
    EXPECT_TRUE(near(read_as_text().vertices[1], {0.01, 0, 2}));

    // These matrices undo the root's scale. The second also moves its vertices 1 m along y.
    model["skins"][0]["inverseBindMatrices"] = add<float>(
        "MAT4", 2,
        {100, 0, 0, 0, 0, 100, 0, 0, 0, 0, 100, 0, 0, 0, 0, 1, 100, 0, 0, 0, 0, 100, 0, 0, 0, 0, 100, 0, 0, 100, 0, 1});
    const Mesh mesh = read_as_glb();
    EXPECT_TRUE(near(mesh.vertices[0], {0, 0, 0}));
    EXPECT_TRUE(near(mesh.vertices[1], {1, 1, 2}));
    EXPECT_TRUE(near(mesh.vertices[2], {0, 1.5, 1}));
    EXPECT_EQ(mesh.triangles, triangle.triangles);

    model["nodes"][0]["scale"][0] = -0.01;
    EXPECT_THAT(read_as_text().triangles[0], ::testing::ElementsAre(0, 2, 1));
}

TEST_F(Gltf, ADamagedSkinIsRefused) {
    add_skin();
    model["skins"][0]["joints"] = {2};
    EXPECT_THAT(gltf_refusal(), HasSubstr("refers to joint 1 of only 1"));
    model["skins"][0]["joints"] = {2, 3};
    primitive()["attributes"].erase("WEIGHTS_1");
    EXPECT_THAT(gltf_refusal(), HasSubstr("lacks WEIGHTS_1"));
    model["accessors"][1]["count"] = 2;
    EXPECT_THAT(gltf_refusal(), HasSubstr("accessor 1 needs one item for each of 3 vertices"));
    model["nodes"][2].erase("children");
    EXPECT_THAT(gltf_refusal(), HasSubstr("node 3 is a joint of a skin, but is not in the scene"));
}

TEST_F(Gltf, MorphTargetsApplyAtTheirDefaultWeights) {
    primitive()["targets"][0]["POSITION"] = add<float>("VEC3", 3, {0, 0, 0, 4, 0, 0, 0, 0, 0});
    EXPECT_EQ(read_as_text(), triangle);
    model["meshes"][0]["weights"] = {0.5};
    EXPECT_EQ(read_as_text().vertices[1].x, 3);
    model["nodes"][0]["weights"] = {0.25};
    model["nodes"][0]["scale"] = {10, 10, 10};
    EXPECT_EQ(read_as_text().vertices[1].x, 20);
}

TEST_F(Gltf, AnUnknownExtensionIsRefusedOnlyIfItIsRequired) {
    model["extensionsUsed"] = {"KHR_materials_unlit", "ACME_displacement"};
    model["extensionsRequired"] = {"KHR_materials_unlit"};
    EXPECT_EQ(read_as_text(), triangle);
    model["extensionsRequired"] = model["extensionsUsed"];
    EXPECT_THAT(gltf_refusal(), HasSubstr("needs the extension 'ACME_displacement'"));
    EXPECT_THAT(refusal([&] { return read_as_glb(); }), HasSubstr("'ACME_displacement'"));
}

TEST_F(Gltf, ImagesDoNotMatter) {
    model["extensionsRequired"] = {"EXT_texture_webp", "KHR_texture_basisu"};
    model["images"] = {{{"uri", "data:image/webp;base64," + std::string(8000, 'A')}},
                       {{"uri", "absent.ktx2"}},
                       {{"uri", "a.bin"}},
                       {{"bufferView", 7}}};
    model["textures"] = json::parse(R"([{"extensions": {"EXT_texture_webp": {"source": 0}}}])");
    MeshNotes notes;
    EXPECT_EQ(read_as_text("a.bin", "a.bin", &notes), triangle);
    EXPECT_EQ(notes.buffers, std::vector{scratch / "a.bin"});
    EXPECT_EQ(read_as_glb(), triangle);
}

TEST_F(Gltf, ABufferMayHaveAnyName) {
    EXPECT_EQ(read_as_text("chute+lid+2.bin", "chute+lid+2.bin"), triangle);
    EXPECT_EQ(read_as_text("a%20b%2Bc%C3%BC%25.bin", "a b+cü%.bin"), triangle);
    EXPECT_EQ(read_as_text("parts/süd 1.bin", "parts/süd 1.bin"), triangle);
}

}  // namespace
}  // namespace carom
