// Reads and writes `[clumps.NAME]`.
#include <fmt/format.h>

#include "carom/io/clump_table.hpp"
#include "carom/sim/clump_fit.hpp"
#include "carom/sim/validate.hpp"
#include "io/src/scene_reader.hpp"
#include "io/src/scene_writer.hpp"

namespace carom {
namespace {

std::vector<ClumpSphere> read_spheres(const TomlValue& list) {
    const std::vector<TomlValue> items = list.list();
    if (items.empty() || items.size() > limits::clump_spheres)
        list.fail(fmt::format("must hold from 1 to {} spheres, not {}", limits::clump_spheres, items.size()));
    std::vector<ClumpSphere> spheres;
    for (const TomlValue& item : items) {
        const std::vector<double> row = item.numbers(4);
        if (!allow::positive.contains(row[3])) item.fail("takes rows of [x, y, z, r], with r greater than 0");
        spheres.push_back({{row[0], row[1], row[2]}, row[3]});
    }
    return spheres;
}

/// The share of a mesh that its fitted spheres cover. It is measured on a finer grid than the fit's, in which the mesh
/// may have no inside.
std::optional<double> covered_share(const Mesh& mesh, std::span<const ClumpSphere> spheres) {
    try {
        return measure_fit(mesh, spheres).covered;
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace

void SceneReader::read_clumps(const TomlTable& table) {
    std::vector<Clump>& clumps = scene_.settings.clumps;
    for (const TomlValue& entry : table.entries()) {
        if (!entry.is_table()) entry.fail("must stand in a named clump's table, such as [clumps.rock]");
        if (const auto fault = fault_in_name(entry.key())) entry.fail(fmt::format("is a clump's name, and {}", *fault));
        if (clumps.size() == limits::clumps) entry.fail(fmt::format("is past the limit of {} clumps", limits::clumps));
        names_.clumps.add(entry.key(), std::uint32_t(clumps.size()));
        clumps.push_back(read_clump(entry));
    }
}

Clump SceneReader::read_clump(const TomlValue& entry) {
    TomlTable table = entry.table();
    Clump clump{.name = entry.key()};
    const auto mesh = table.find("mesh");
    const auto source = table.find_one_of(std::array<std::string_view, 3>{"spheres", "file", "count"});
    if (table.has("scale"))
        table.require("scale").fail("is not a key of a clump; the 'radius' of the particles or the emitter scales it");
    table.finish();
    if (!source) table.fail("a clump needs 'spheres', a 'file', or a 'mesh' with a 'count' of spheres");
    if (mesh) read_value(*mesh, {}, clump.mesh);
    if (source->key() == "spheres") {
        clump.spheres = read_spheres(*source);
    } else if (source->key() == "file") {
        const std::filesystem::path path = read_path(*source);
        if (is_mesh_file(path)) source->fail("is a mesh; give it as 'mesh', with a 'count' of spheres");
        clump.spheres = read_clump_spheres(path);
        scene_.other_files.push_back(path);
    } else {
        if (!mesh) source->fail("applies only with 'mesh'");
        const std::size_t count = source->whole(1, limits::clump_spheres);
        clump.spheres = blame(mesh->place(), [&] { return fit_spheres(*clump.mesh, count); });
        if (const double covered = covered_share(*clump.mesh, clump.spheres).value_or(1); covered < 0.5) {
            scene_.warnings.push_back(
                fmt::format("{}: the spheres of the clump {} cover only {:.0f}% of its mesh; a thin or hollow shape "
                            "needs a higher 'count'",
                            to_string(source->place()), in_quotes(clump.name), 100 * covered));
        }
    }
    blame(source->place(), [&] { validate(WorldSettings{.clumps = {clump}}); });
    return clump;
}

std::string SceneWriter::clump_tables() {
    std::string text;
    for (std::size_t id = 0; const Clump& clump : scene_.settings.clumps) {
        std::vector<std::string> rows;
        rows.reserve(clump.spheres.size());
        for (const auto& [centre, radius] : clump.spheres)
            rows.push_back(TomlKeys::written(std::array{centre.x, centre.y, centre.z, radius}));
        // The spheres of a mesh are written out, so that the clump stays as it is when a later release fits them
        // better.
        TomlKeys keys;
        keys.add_toml("spheres", fmt::format("[\n    {},\n]", fmt::join(rows, ",\n    ")));
        if (clump.mesh) keys.add_toml("mesh", written({}, clump.mesh));
        text += keys.as_table(header_of("clumps", clumps_[id++]));
    }
    return text;
}

}  // namespace carom
