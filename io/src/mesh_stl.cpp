#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "io/src/mesh_formats.hpp"
#include "io/src/scalar_bytes.hpp"
#include "io/src/words.hpp"

namespace carom {
namespace {

constexpr std::size_t stl_title_size = 80, stl_header_size = 84, stl_facet_size = 50;

/// Merges equal vertices. STL repeats each vertex about six times, mostly in nearby triangles. So a small table of
/// recent vertices finds nearly all the repeats, and stays in the cache.
class RecentVertices {
public:
    explicit RecentVertices(MeshBuilder& mesh) : mesh_(&mesh) {}

    std::uint32_t index_of(const Vec3d& position) {
        std::uint32_t& index = slots_[hash_of(position) >> (64 - bits)];
        if (index >= mesh_->vertex_count() || mesh_->vertices()[index] != position) index = mesh_->add_vertex(position);
        return index;
    }

private:
    static constexpr int bits = 16;

    MeshBuilder* mesh_;
    std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(1 << bits);
};

/// Binary files often start with "solid" too, so the first word does not tell the two kinds apart. Bytes 80 to 83 do.
/// In a binary file they count the triangles, and the top byte of any allowed count is a control character.
bool is_text_stl(std::string_view start) {
    const auto is_text = [](unsigned char byte) { return byte >= '\t'; };
    return start.size() < stl_header_size ? lowered(start).find("solid") != std::string::npos
                                          : std::ranges::all_of(start.substr(stl_title_size), is_text);
}

void read_binary_stl(InputFile& file, MeshBuilder& mesh) {
    const std::string_view header = file.take(stl_header_size);
    if (header.size() < stl_header_size) file.fail("is too short to be an STL file");
    const std::uint64_t count = load_scalar<std::uint32_t>(&header[stl_title_size]);
    const auto cut_short = [&](std::uint64_t found) {
        file.fail(fmt::format("is cut short or damaged: it promises {} triangles and holds {}", count, found));
    };
    if (const auto size = file.size(); size && *size < stl_header_size + count * stl_facet_size) {
        cut_short((*size - stl_header_size) / stl_facet_size);
    }
    mesh.reserve(count, count);

    RecentVertices recent(mesh);
    for (std::uint64_t found = 0; found < count; ++found) {
        const std::string_view facet = file.take(stl_facet_size);
        if (facet.size() < stl_facet_size) cut_short(found);
        std::array<std::uint32_t, 3> corners{};
        for (std::size_t corner = 0; corner < 3; ++corner) {
            const char* bytes = &facet[12 * (corner + 1)];  // The normal comes first.
            corners[corner] = recent.index_of(
                {load_scalar<float>(bytes), load_scalar<float>(bytes + 4), load_scalar<float>(bytes + 8)});
        }
        mesh.add_face(corners);
    }

    // Padding at the end is harmless. More triangles than the count says would be dropped, and leave holes.
    const std::string_view rest = file.peek(stl_facet_size);
    if (rest.size() == stl_facet_size && rest.find_first_not_of(rest.front()) != std::string_view::npos) {
        file.fail(fmt::format("is damaged: it goes on after the {} triangles that it promises", count));
    }
}

void read_text_stl(InputFile& file, MeshBuilder& mesh) {
    static constexpr std::array<std::string_view, 8> keywords{"solid",  "facet",   "outer",    "loop",
                                                              "vertex", "endloop", "endfacet", "endsolid"};
    RecentVertices recent(mesh);
    NumberReader numbers(file);
    std::vector<std::uint32_t> corners;
    bool ended = false;
    MeshPart solid;

    file.begin_text();
    while (const auto line = file.next_line()) {
        for (Words words(*line); !words.done();) {
            const std::string_view word = words.next();
            ended = spells(word, "endsolid");
            if (spells(word, "vertex")) {
                corners.push_back(recent.index_of(next_position(numbers, words)));
            } else if (spells(word, "endloop")) {
                mesh.add_face(corners);
                corners.clear();
            } else if (!corners.empty()) {
                file.fail(fmt::format("expected 'vertex' or 'endloop', not {}", in_quotes(word)));
            } else if (spells(word, "normal")) {
                for (int axis = 0; axis < 3; ++axis) words.next();  // It is unused, and often NaN in some spelling.
            } else if (ended || spells(word, "solid")) {
                mesh.change_part(solid, ended ? "" : words.rest());
                break;
            } else if (spells(word, "color")) {
                break;
            } else if (std::ranges::none_of(keywords, [&](auto keyword) { return spells(word, keyword); })) {
                file.fail(fmt::format("{} is not an STL keyword{}", in_quotes(word), suggestion(word, keywords)));
            }
        }
    }
    if (!ended) file.fail("is cut short: it does not end with 'endsolid'");
}

}  // namespace

void read_stl(InputFile& file, MeshBuilder& mesh) {
    (is_text_stl(file.peek(stl_header_size)) ? read_text_stl : read_binary_stl)(file, mesh);
}

}  // namespace carom
