// Reads the regions of a mesh, and emitters that sit on a collider's triangles.
#include <fmt/format.h>

#include <algorithm>

#include "carom/io/triangulate.hpp"
#include "io/src/scene_reader.hpp"

namespace carom {
namespace {

/// Some triangles of a mesh, with only the vertices that they use. Each keeps its number.
std::shared_ptr<const Mesh> extract_triangles(const Mesh& mesh, std::vector<std::uint32_t> chosen) {
    std::vector<std::uint32_t> used;
    for (const std::uint32_t triangle : chosen)
        used.insert(used.end(), mesh.triangles[triangle].begin(), mesh.triangles[triangle].end());
    std::ranges::sort(used);
    used.erase(std::unique(used.begin(), used.end()), used.end());

    Mesh part;
    for (const std::uint32_t vertex : used) part.vertices.push_back(mesh.vertices[vertex]);
    for (const std::uint32_t triangle : chosen) {
        for (std::uint32_t& corner : part.triangles.emplace_back(mesh.triangles[triangle]))
            corner = std::uint32_t(std::ranges::lower_bound(used, corner) - used.begin());
    }
    part.numbers = std::move(chosen);
    return std::make_shared<const Mesh>(std::move(part));
}

void claim_part(const TomlValue& name, std::span<const MeshPart> parts, std::span<std::uint32_t> owners,
                std::uint32_t owner) {
    if (parts.empty()) name.fail("needs a file that names its parts, and this has none; use 'box'");
    const std::string wanted = name.text();
    bool found = false;
    for (const MeshPart& part : parts) {
        if (part.name != wanted) continue;
        std::ranges::fill(owners.subspan(part.first, part.end - part.first), owner);
        found = true;
    }
    if (found) return;
    NameList known("part of the mesh");
    for (const MeshPart& part : parts) known.add(part.name, 0);
    std::ignore = id_in(known, name);  // It throws, and suggests the nearest.
}

void claim_box(const TomlValue& value, const Mesh& mesh, std::span<std::uint32_t> owners, std::uint32_t owner) {
    // The box is grown slightly, so that a flat box still holds a flat face whose coordinates the file has rounded.
    const Bounds whole = bounds_of(mesh);
    const Bounds box = value.box().grown(1e-6 * max_norm(whole.size()));
    bool found = false;
    for (std::size_t index = 0; const auto& [a, b, c] : mesh.triangles) {
        if (box.contains((mesh.vertices[a] + mesh.vertices[b] + mesh.vertices[c]) / 3.0))
            owners[index] = owner, found = true;
        ++index;
    }
    if (found) return;
    value.fail(
        fmt::format("holds no triangle's centre. It is in the mesh's own units and frame, where the mesh runs "
                    "from [{:g}, {:g}, {:g}] to [{:g}, {:g}, {:g}]",
                    whole.low.x, whole.low.y, whole.low.z, whole.high.x, whole.high.y, whole.high.z));
}

}  // namespace

/// Each region becomes a child collider, and takes its triangles away from the parent.
void SceneReader::read_regions(ColliderId id, std::vector<TomlTable> tables) {
    if (tables.empty()) return;
    const Collider whole = scene_.colliders[id];
    if (!has_triangles(whole.shape)) tables[0].fail("only a mesh or a tube can have regions");
    const auto* file = std::get_if<shape::Surface>(&whole.shape);
    const shape::Surface surface =
        file != nullptr ? *file : shape::Surface{std::make_shared<const Mesh>(triangulate(whole.shape, {}))};

    const auto rest = std::uint32_t(tables.size());
    std::vector<std::uint32_t> owners(surface.mesh->triangles.size(), rest);
    for (std::uint32_t region = 0; region < rest; ++region) {
        const TomlValue choice = tables[region].require_one_of(std::array<std::string_view, 2>{"part", "box"});
        if (choice.key() == "box") {
            claim_box(choice, *surface.mesh, owners, region);
            continue;
        }
        for (const TomlValue& name : choice.one_or_more()) claim_part(name, mesh_parts_[surface.mesh], owners, region);
    }
    std::vector<std::vector<std::uint32_t>> owned(rest + 1);
    for (std::uint32_t triangle = 0; triangle < owners.size(); ++triangle) owned[owners[triangle]].push_back(triangle);
    const auto shape_of = [&](std::uint32_t region) -> Shape {
        if (owned[region].empty()) return shape::Group{};
        return shape::Surface{extract_triangles(*surface.mesh, owned[region]), surface.stretch};
    };

    scene_.colliders[id].shape = shape_of(rest);
    for (std::uint32_t region = 0; region < rest; ++region) {
        TomlTable& table = tables[region];
        if (owned[region].empty()) table.fail("later regions take all of this region's triangles");
        Collider& child = scene_.colliders.emplace_back(Collider{.name = table.require("name").text(),
                                                                 .shape = shape_of(region),
                                                                 .parent = id,
                                                                 .material = whole.material,
                                                                 .response = whole.response,
                                                                 .mask = whole.mask});
        read_keys(table, child, is_region_key);

        const Paint own = read_paint(table), inherited = scene_.look.colliders[id];
        scene_.look.colliders.push_back({own.colour || table.has("material") ? own.colour : inherited.colour,
                                         own.opacity ? own.opacity : inherited.opacity});
        scene_.collider_places.push_back(table.place());
        table.finish();
    }
}

void SceneReader::read_emitting_surface(TomlTable& table, Emitter& emitter) const {
    const TomlValue name = table.require("surface");
    if (const auto parent = table.find("parent")) parent->fail("does not go with 'surface', which the emitter rides");
    emitter.parent = id_in(names_.colliders, name);
    const Shape& shape = colliders_[*emitter.parent].shape;
    const bool flat = has_triangles(shape) || std::holds_alternative<shape::Box>(shape) ||
                      std::holds_alternative<shape::Triangle>(shape);
    if (!flat) name.fail("must be a region, or a mesh, tube, box or triangle that has triangles outside its regions");

    // The key `side` is required. An open mesh does not tell which side holds the gas, and the wrong side would
    // silently emit into nothing.
    Mesh mesh = triangulate(shape, {});
    if (table.require("side").choice(side_names) == 1) {
        for (auto& corners : mesh.triangles) std::swap(corners[1], corners[2]);
    }
    emitter.source = source::Surface{std::make_shared<const Mesh>(std::move(mesh))};
}

}  // namespace carom
