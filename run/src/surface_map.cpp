#include "carom/run/surface_map.hpp"

#include "carom/io/csv_writer.hpp"
#include "carom/io/event_table.hpp"
#include "carom/io/triangulate.hpp"
#include "carom/math/geometry.hpp"
#include "carom/parallel/float_mode.hpp"

namespace carom {
namespace {

SurfaceMap map_of(const World& world, ColliderId id) {
    Mesh mesh = triangulate(world.colliders()[id].shape, {});
    const Transformd pose = world.pose(id);
    for (Vec3d& vertex : mesh.vertices) vertex = apply(pose, vertex);

    SurfaceMap map{.collider = id, .areas = triangle_areas(mesh)};
    const Wear wear(world, id);
    const double per_time = world.steps() > 0 ? 1 / world.time() : 0;
    // A cone has fewer triangles than tallies, as each of its sides is one triangle and not two.
    const std::vector<TriangleTally> tallies = world.triangle_tallies(id);
    for (std::size_t index = 0; index < mesh.triangles.size(); ++index) {
        const TriangleTally& tally = tallies.at(index);
        const auto [a, b, c] = mesh.triangles[index];
        map.features.push_back(std::uint32_t(mesh.number_of(index)));
        map.centres.push_back((mesh.vertices[a] + mesh.vertices[b] + mesh.vertices[c]) / 3.0);
        const double per_area = map.areas[index] > 0 ? 1 / map.areas[index] : 0;
        const std::array values{tally.hits,
                                tally.push,
                                tally.push * per_area * per_time,
                                tally.mass,
                                tally.cutting * wear.by_cutting * per_area,
                                tally.sliding * wear.by_sliding * per_area};
        for (std::size_t quantity = 0; quantity < values.size(); ++quantity)
            map.values[quantity].push_back(values[quantity]);
    }
    return map;
}

}  // namespace

Wear::Wear(const World& world, ColliderId id) {
    const Material& material = world.settings().materials[world.colliders()[id].material.value_or(0)];
    by_cutting = material.finnie / material.hardness;
    by_sliding = material.archard / material.hardness;
}

std::vector<double> triangle_areas(const Mesh& mesh) {
    std::vector<double> areas;
    areas.reserve(mesh.triangles.size());
    for (const auto& [a, b, c] : mesh.triangles)
        areas.push_back(triangle_area(mesh.vertices[a], mesh.vertices[b], mesh.vertices[c]));
    return areas;
}

std::vector<SurfaceMap> surface_maps(const World& world) {
    const DefaultFloatMode float_mode;
    std::vector<SurfaceMap> maps;
    for (ColliderId id = 0; id < world.colliders().size(); ++id) {
        const Collider& collider = world.colliders()[id];
        if (collider.gauges.map && has_triangles(collider.shape)) maps.push_back(map_of(world, id));
    }
    return maps;
}

void write_maps(OutputFile& file, const World& world) {
    std::vector<CsvColumn> columns{{"collider"}, {"feature"}, {"x"}, {"y"}, {"z"}, {"area"}};
    for (const std::string_view name : map_quantity_names) columns.push_back({name});
    CsvWriter writer(file, columns, world.workers());
    for (const SurfaceMap& map : surface_maps(world)) {
        const std::string name = collider_label(world.colliders(), map.collider);
        writer.write(map.features.size(), [&](std::size_t row, CsvText& text) {
            text.text(name);
            text.whole(map.features[row]);
            text.vector(map.centres[row]);
            text.number(map.areas[row]);
            for (const std::vector<double>& values : map.values) text.number(values[row]);
        });
    }
}

}  // namespace carom
