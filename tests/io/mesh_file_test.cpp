#include "carom/io/mesh_file.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "io/src/polygon.hpp"
#include "support/any_file.hpp"
#include "support/near.hpp"
#include "support/refusal.hpp"

namespace carom {
namespace {

using ::testing::HasSubstr;

const std::filesystem::path seed_folder = CAROM_SOURCE_DIR "/tests/fuzz/seeds";

Mesh mesh_from(std::string_view name, std::string_view bytes) { return read_mesh(Scratch().write(name, bytes)); }

std::string mesh_refusal(std::string_view name, std::string_view bytes) {
    return refusal([&] { return mesh_from(name, bytes); });
}

std::string seed_with(std::string_view seed, std::string_view old_text, std::string_view new_text) {
    std::string bytes = contents_of(seed_folder / seed);
    return bytes.replace(bytes.find(old_text), old_text.size(), new_text);
}

void expect_ell_prism(const Mesh& mesh) {
    const MeshMeasures measures = measure(mesh);
    EXPECT_EQ(mesh.triangles.size(), 20U);
    EXPECT_TRUE(near(measures.bounds.low, {0, 0, 0}));
    EXPECT_TRUE(near(measures.bounds.high, {2, 2, 1}));
    EXPECT_NEAR(measures.area, 2 * 3 + 8, 1e-12);
    EXPECT_NEAR(measures.volume, 3, 1e-12);
    EXPECT_TRUE(measures.encloses_volume());
    EXPECT_EQ(measures.degenerate_triangles, 0U);
}

TEST(MeshFile, EveryFormatGivesTheSamePrism) {
    for (const char* name : {"obj/ell.obj", "stl/text.stl", "stl/binary.stl", "ply/text.ply", "ply/little_endian.ply",
                             "ply/big_endian.ply", "gltf/binary.glb", "gltf/mirrored.gltf"}) {
        SCOPED_TRACE(name);
        expect_ell_prism(read_mesh(seed_folder / name));
    }
}

TEST(MeshFile, TextMayHaveAnyLineEndAndAByteOrderMark) {
    for (const std::filesystem::path name : {"obj/ell.obj", "stl/text.stl", "ply/text.ply"}) {
        for (const std::string_view ending : {"\r\n", "\r", " \t\n"}) {
            std::string text = "\xef\xbb\xbf";
            for (const char letter : contents_of(seed_folder / name))
                text += letter == '\n' ? ending : std::string_view(&letter, 1);
            SCOPED_TRACE(name.string() + ::testing::PrintToString(ending));
            expect_ell_prism(mesh_from(name.filename().string(), text));
        }
    }
}

TEST(MeshFile, TextKeepsAllItsDigits) {
    const std::string y = "4000000.123456";
    const std::string ply =
        "ply\nformat ascii 1.0\nelement face 1\nproperty list uchar int vertex_index\nelement vertex 3\n"
        "property float x\nproperty float y\nproperty float z\nend_header\n3 0 1 2\n0 " +
        y + " 0\n1 0 0\n0 0 1\n";
    const std::string stl = "SOLID\nFACET NORMAL -1.#IND nan 0 OUTER LOOP VERTEX 0 +" + y +
                            " 0 VERTEX 1 0 0 VERTEX 0 0 1 ENDLOOP ENDFACET\nENDSOLID";
    const Mesh expected{{{0, 4000000.123456, 0}, {1, 0, 0}, {0, 0, 1}}, {{0, 1, 2}}};
    EXPECT_EQ(mesh_from("a.ply", ply), expected);
    EXPECT_EQ(mesh_from("a.STL", stl), expected);
    EXPECT_EQ(mesh_from("a.obj", "v 0 4000000,123456 0\nv 1 0 0 1 1 1\nv 0 0 1\nf 1 2 3 # top"), expected);
}

TEST(MeshFile, TheFirstDecimalMarkHoldsForTheWholeFile) {
    EXPECT_EQ(mesh_from("a.obj", "v 0 0 0\nv 1,5 0 0\nv 0 1,250 0\nf 1 2 3").vertices[2].y, 1.25);
    EXPECT_THAT(mesh_refusal("a.obj", "v 0 0 0\nv 1.5 0 0\nv 0 1,250 0\nf 1 2 3"),
                HasSubstr("a.obj:3: '1,250' does not have the decimal mark of the numbers before it, '.'"));
}

TEST(MeshFile, NoPartOfAFileIsTakenForTheWhole) {
    const Scratch scratch;
    for (const std::filesystem::path name :
         {"stl/text.stl", "stl/binary.stl", "ply/text.ply", "ply/big_endian.ply", "gltf/binary.glb"}) {
        const std::string bytes = contents_of(seed_folder / name);
        // The last few bytes of a text are a name or a number that nothing needs.
        for (std::size_t size = 0; size + 6 < bytes.size(); size += 3) {
            const auto file = scratch.write(name.filename(), bytes.substr(0, size));
            ASSERT_THAT(refusal([&] { return read_mesh(file); }), HasSubstr(file.string())) << size;
        }
    }
}

TEST(MeshFile, AFaultIsNamedWithItsLine) {
    const std::string corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";
    EXPECT_THAT(mesh_refusal("a.obj", corners + "f 1 2 9"), HasSubstr("a.obj:4: a face uses vertex 9"));
    EXPECT_THAT(mesh_refusal("a.obj", corners + "f 0 1 2"), HasSubstr("counts from 1"));
    EXPECT_THAT(mesh_refusal("a.obj", corners + "f 1 2"), HasSubstr("a.obj:4: a face has 2 corners"));
    EXPECT_THAT(mesh_refusal("a.obj", corners + "f 1 2 3\nsurf 0 1"), HasSubstr("a.obj:5: free-form"));
    EXPECT_THAT(mesh_refusal("a.obj", corners), HasSubstr("a.obj: holds points, but no triangles"));
    EXPECT_THAT(mesh_refusal("a.obj", "\nv 0 nan 0"), HasSubstr("a.obj:2: the vertex (0, nan, 0) must be finite"));
    EXPECT_THAT(mesh_refusal("a.obj", "v 0 1o 0"), HasSubstr("a.obj:1: '1o' is not a number"));
    for (const std::string face : {"f1 2 3", "f\u00a01 2 3"})
        EXPECT_THAT(mesh_refusal("a.obj", corners + face), HasSubstr("needs a plain space"));
    EXPECT_THAT(mesh_refusal("a.obj", "v 0 1"), HasSubstr("a.obj:1: the line has too few numbers"));
    EXPECT_THAT(mesh_refusal("a.stl", seed_with("stl/text.stl", "outer", "outre")),
                HasSubstr("a.stl:3: 'outre' is not an STL keyword; did you mean 'outer'?"));
    EXPECT_THAT(mesh_refusal("a.stl", seed_with("stl/binary.stl", "\x14", "\x13")), HasSubstr("goes on after the 19"));
    EXPECT_THAT(mesh_refusal("a.ply", seed_with("ply/text.ply", "face 8", "face 7")), HasSubstr("more rows"));
    EXPECT_THAT(mesh_refusal("a.ply", seed_with("ply/text.ply", "face 8", "face 50000001")), HasSubstr("limit"));
    EXPECT_THAT(mesh_refusal("a.ply", seed_with("ply/text.ply", "6 5 4", "6 12 4")),
                HasSubstr("a.ply:25: a face uses vertex 12"));
    EXPECT_THAT(mesh_refusal("a.step", "ISO-10303-21;"), HasSubstr(".stl, .obj, .ply, .gltf or .glb"));
    EXPECT_THAT(refusal([] { return read_mesh("absent.stl"); }), HasSubstr("absent.stl: cannot be read"));
}

TEST(MeshFile, AnObjNameMayHoldAHash) {
    for (const auto& [statement, name] : std::initializer_list<std::pair<std::string, std::string>>{
             {"o flange#2", "flange#2"},
             {"g flange#b # the second", "flange#b"},
             {"usemtl Material #25", "Material #25"},
             {"usemtl #ff0000", "#ff0000"},
             {"o flange # the first", "flange"},
             {"o flange #remark", "flange"},
         }) {
        MeshNotes notes;
        const std::string text = "#o other\nv 0 0 0\nv 1 0 0#remark\nv 0 1 0\n" + statement + "\nf 1 2 3#4";
        EXPECT_EQ(read_mesh(Scratch().write("a.obj", text), &notes).triangles.size(), 1U);
        EXPECT_THAT(notes.parts, ::testing::ElementsAre(::testing::Field(&MeshPart::name, name)));
    }
    EXPECT_THAT(mesh_refusal("a.obj", "v 0 0 -1.#IND00"), HasSubstr("'-1.#IND00' is not a number"));
}

TEST(MeshFile, ABinaryPlyMayEndInPaddingButNotInMoreRows) {
    for (const std::string_view seed : {"ply/little_endian.ply", "ply/big_endian.ply"}) {
        expect_ell_prism(mesh_from("a.ply", contents_of(seed_folder / seed) + "\r\n" + std::string(5000, '\0')));
        EXPECT_THAT(mesh_refusal("a.ply", seed_with(seed, "face 8", "face 7")),
                    HasSubstr("a.ply: there are more rows"));
    }
}

TEST(MeshFile, GltfThatWouldLoseOrInventSurfaceIsRefused) {
    const auto refusal_with = [](std::string_view old_text, std::string_view new_text) {
        return mesh_refusal("a.gltf", seed_with("gltf/mirrored.gltf", old_text, new_text));
    };
    EXPECT_THAT(refusal_with(R"("children": [1])", R"("children": [0])"), HasSubstr("loop"));
    EXPECT_THAT(refusal_with(R"("mesh": 0)", R"("mesh": 4)"), HasSubstr("mesh 4, which does not exist"));
    EXPECT_THAT(refusal_with(R"("rotation": [0)", R"("rotation": [null)"), HasSubstr("'rotation' holds 'null'"));
    EXPECT_THAT(refusal_with(R"("mode": 5)", R"("mode": "5")"), HasSubstr("'mode' holds"));
    EXPECT_THAT(refusal_with(R"("byteOffset": 6)", R"("byteOffset": 6.0)"), HasSubstr("without a point"));
    EXPECT_THAT(refusal_with(R"("count": 12)", R"("count": 13)"), HasSubstr("past the end"));
    EXPECT_THAT(refusal_with(R"("count": 12)", R"("count": 11)"), HasSubstr("vertex 11 of only 11"));
    EXPECT_THAT(refusal_with(R"(Used": ["KHR_mesh_quantization)", R"(Required": ["KHR_draco_mesh_compression)"),
                HasSubstr("without compression"));
    EXPECT_THAT(refusal_with("data:application/octet-stream;base64,", R"(.", "name": ")"), HasSubstr("not found"));
    EXPECT_THAT(
        refusal_with(R"("2.0")", R"("2.0", "extras": )" + std::string(100'000, '[') + std::string(100'000, ']')),
        HasSubstr("nested too deeply"));
    EXPECT_THAT(mesh_refusal("a.glb", seed_with("gltf/binary.glb", ":264", ":0  ")),
                HasSubstr("a.glb: cannot be read"));
}

TEST(FileReaders, SurviveMutatedFiles) {
    const Scratch scratch;
    std::mt19937 random(1);
    const std::array<std::string_view, 10> tokens{"\"", "\n", ",", "-", " ", "nan", "1e99", "4294967296", "\\", "\xff"};
    for (const std::string format : {"stl", "obj", "ply", "gltf", "particles", "clump", "events"}) {
        for (const auto& seed : std::filesystem::directory_iterator(seed_folder / format)) {
            const std::string original = contents_of(seed);
            random.seed(original.size());
            for (int trial = 0; trial < 300; ++trial) {
                std::string bytes = original;
                for (int edit = 0; edit <= trial % 3; ++edit) {
                    const std::size_t at = random() % bytes.size();
                    bytes.replace(
                        at, random() % 3,
                        random() % 2 ? tokens[random() % tokens.size()] : std::string(1, char('0' + random() % 10)));
                }
                ASSERT_TRUE(reads_soundly_or_refuses(scratch, format, bytes)) << bytes;
            }
        }
    }
}

/// Triangles cover a polygon exactly if none faces backward and their areas add up to its own.
void expect_exact_cover(const std::vector<Vec3d>& outline, const Vec3d& normal) {
    Mesh mesh{outline, {}};
    std::vector<std::uint32_t> corners(outline.size());
    std::iota(corners.begin(), corners.end(), 0);
    add_polygon(mesh, corners);

    double shoelace = 0;
    for (std::size_t i = 0; i < outline.size(); ++i)
        shoelace += triple(normal, outline[i], outline[(i + 1) % outline.size()]) / 2;
    ASSERT_EQ(mesh.triangles.size(), outline.size() - 2);
    ASSERT_NEAR(measure(mesh).area, shoelace, 1e-9 * shoelace);
}

TEST(Polygon, JaggedRingsWithABridgedHoleAreCoveredExactly) {
    std::mt19937 random(2);
    for (int trial = 0; trial < 300; ++trial) {
        const auto loop = [&](double least, double sense) {
            std::vector<Vec3d> points;
            const unsigned count = 8 + random() % 30;
            for (unsigned i = 0; i < count; ++i) {
                const double angle = sense * 6.283185307179586 * i / count,
                             radius = least * (1 + double(random() % 100) / 100);
                points.push_back({0, radius * std::cos(angle), radius * std::sin(angle)});
            }
            points.push_back(points.front());
            return points;
        };
        const double sense = trial % 2 ? 1 : -1;
        std::vector<Vec3d> outline = loop(3, sense);
        for (const Vec3d& point : loop(1, -sense)) outline.push_back(point);
        std::rotate(outline.begin(), outline.begin() + std::ptrdiff_t(random() % outline.size()), outline.end());
        ASSERT_NO_FATAL_FAILURE(expect_exact_cover(outline, {sense, 0, 0})) << trial;
    }
}

TEST(Polygon, PlatesFullOfCollinearCornersAndChainedHolesAreCoveredExactly) {
    std::mt19937 random(3);
    for (int trial = 0; trial < 500; ++trial) {
        const int holes = 1 + int(random() % 4), width = 2 * holes + 1;
        std::vector<Vec3d> outline;
        const auto to = [&](int x, int y) { outline.push_back({double(x), double(y), 0}); };
        for (int x = 0; x <= width; ++x) to(x, 0);
        for (int x = width; x > 0; --x) {
            const int height = 3 + int(random() % 3);
            to(x, height);
            to(x - 1, height);
        }
        // Out along the holes' tops, each bridged to the next, and back along their bottoms.
        to(0, 2);
        for (int x = 1; x < width; ++x) to(x, 2);
        for (int x = width - 1; x > 0; x -= 2) {
            to(x, 1);
            to(x - 1, 1);
            to(x - 1, 2);
            to(x - 2, 2);
        }
        std::rotate(outline.begin(), outline.begin() + std::ptrdiff_t(random() % outline.size()), outline.end());
        ASSERT_NO_FATAL_FAILURE(expect_exact_cover(outline, {0, 0, 1})) << trial;
    }
}

}  // namespace
}  // namespace carom
