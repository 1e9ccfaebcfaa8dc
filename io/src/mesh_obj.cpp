#include <fmt/core.h>

#include <string>
#include <vector>

#include "io/src/mesh_formats.hpp"
#include "io/src/words.hpp"

namespace carom {
namespace {

bool is_obj_name_keyword(std::string_view word) {
    return spells(word, "o") || spells(word, "g") || spells(word, "usemtl");
}

/// Whether the '#' at this place in a line starts a comment. Exporters copy names into the file unchanged, so it may
/// also be part of a name, as in `o flange#2`, `usemtl Material #25` and `usemtl #ff0000`.
bool starts_obj_comment(std::string_view line, std::size_t at) {
    Words before(line.substr(0, at));
    // Old Microsoft libraries print NaN as -1.#IND, which must not be read as -1.
    if (!is_obj_name_keyword(before.next())) return at == 0 || line[at - 1] != '.';
    if (!is_blank(line[at - 1])) return false;
    const char after = at + 1 < line.size() ? line[at + 1] : ' ';
    return is_blank(after) || (!before.done() && !is_digit(after));
}

std::string_view without_obj_comment(std::string_view line) {
    std::size_t at = line.find('#');
    while (at != std::string_view::npos && !starts_obj_comment(line, at)) at = line.find('#', at + 1);
    return line.substr(0, at);
}

/// The next line without its comment, joined to the following ones while it ends in a backslash.
std::optional<std::string_view> next_obj_statement(InputFile& file, std::string& joined) {
    joined.clear();
    while (const auto line = file.next_line()) {
        const std::string_view text = trimmed(without_obj_comment(*line));
        const bool continues = text.ends_with('\\');
        if (!continues && joined.empty()) return text;
        joined.append(text.substr(0, text.size() - (continues ? 1 : 0))).push_back(' ');
        if (!continues) break;
    }
    return joined.empty() ? std::nullopt : std::optional<std::string_view>(joined);
}

/// A corner is v, v/vt, v//vn or v/vt/vn. A vertex counts from 1, or back from the latest if negative.
std::uint32_t read_obj_corner(const InputFile& file, std::string_view word, std::size_t vertex_count) {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error != std::errc{} || (end != word.data() + word.size() && *end != '/')) {
        file.fail(fmt::format("the corner {} is not a vertex number", in_quotes(word)));
    }
    if (number == 0) file.fail("a face uses vertex 0, but OBJ counts from 1");
    const std::int64_t index = number > 0 ? number - 1 : std::int64_t(vertex_count) + number;
    if (index < 0 || index >= std::int64_t(vertex_count)) {
        file.fail(fmt::format("a face uses vertex {}, but only {} come before it", number, vertex_count));
    }
    return std::uint32_t(index);
}

/// Whether an unknown keyword is really a `v` or an `f` that is joined to something else, such as its first number or a
/// no-break space. Ignoring that line would shift all later vertices, or leave a hole.
bool is_garbled_obj_keyword(std::string_view keyword) {
    if (keyword.size() < 2 || (lower(keyword[0]) != 'v' && lower(keyword[0]) != 'f')) return false;
    return keyword[1] != '_' && (lower(keyword[1]) < 'a' || lower(keyword[1]) > 'z');
}

/// Handles a `g` line. By the standard, each of its words names a group. Many exporters write one name with spaces in
/// it, so the whole line is taken as a name too.
void change_obj_groups(MeshBuilder& mesh, std::vector<MeshPart>& groups, Words names) {
    for (MeshPart& group : groups) mesh.change_part(group, "");
    groups = {{std::string(names.rest()), mesh.triangle_count()}};
    while (!names.done()) groups.push_back({std::string(names.next()), mesh.triangle_count()});
    if (groups.size() == 2) groups.pop_back();
}

}  // namespace

void read_obj(InputFile& file, MeshBuilder& mesh) {
    NumberReader numbers(file);
    std::string joined;
    std::vector<std::uint32_t> corners;
    MeshPart object, material;
    std::vector<MeshPart> groups;

    file.begin_text();
    while (const auto statement = next_obj_statement(file, joined)) {
        Words words(*statement);
        const std::string_view keyword = words.next();
        if (spells(keyword, "v")) {
            mesh.add_vertex(next_position(numbers, words));
        } else if (spells(keyword, "f")) {
            corners.clear();
            while (!words.done()) corners.push_back(read_obj_corner(file, words.next(), mesh.vertex_count()));
            mesh.add_face(corners);
        } else if (spells(keyword, "o") || spells(keyword, "usemtl")) {
            mesh.change_part(keyword.size() == 1 ? object : material, words.rest());
        } else if (spells(keyword, "g")) {
            change_obj_groups(mesh, groups, words);
        } else if (keyword == "surf") {
            // Skipping it would leave a hole for particles to fall through.
            file.fail("free-form surfaces are not read; export the model as a polygon mesh");
        } else if (is_garbled_obj_keyword(keyword)) {
            file.fail(fmt::format("{} needs a plain space after its first letter", in_quotes(keyword)));
        }
    }
    mesh.change_part(object, "");
    mesh.change_part(material, "");
    change_obj_groups(mesh, groups, Words());
}

}  // namespace carom
