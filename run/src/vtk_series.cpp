#include "carom/run/vtk_series.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "carom/io/input_error.hpp"
#include "carom/io/triangulate.hpp"
#include "carom/run/instant.hpp"
#include "carom/run/surface_map.hpp"

namespace carom {
namespace {

using Of = PolyData::Of;

template <typename Item, typename Field>
auto column_of(const std::vector<Item>& items, const Field& field) {
    std::vector<std::decay_t<std::invoke_result_t<Field, const Item&>>> values;
    values.reserve(items.size());
    for (const Item& item : items) values.push_back(std::invoke(field, item));
    return values;
}

std::uint32_t material_number(const Particle& particle) { return particle.material.value_or(0); }

std::int32_t clump_number(const Particle& particle) { return particle.clump ? *particle.clump : -1; }

PolyData particle_data(const std::vector<Particle>& particles, bool with_clumps) {
    PolyData data(column_of(particles, &Particle::position));
    data.add(Of::points, "id", column_of(particles, &Particle::id));
    data.add(Of::points, "velocity", column_of(particles, &Particle::velocity));
    data.add(Of::points, "spin", column_of(particles, &Particle::spin));
    data.add(Of::points, "radius", column_of(particles, &Particle::radius));
    data.add(Of::points, "mass", column_of(particles, &Particle::mass));
    data.add(Of::points, "material", column_of(particles, material_number));
    if (with_clumps) {
        data.add(Of::points, "clump", column_of(particles, clump_number));
        data.add(Of::points, "quaternion", column_of(particles, &Particle::orientation));
    }
    return data;
}

/// A vertex for each ball, and for each sphere of each clump.
PolyData sphere_data(const std::vector<Particle>& particles, ClumpGeometry& geometry) {
    std::vector<Vec3d> centres, velocities;
    std::vector<double> radii;
    std::vector<const Particle*> owners;
    for (const Particle& particle : particles) {
        for (const auto& [centre, radius] : geometry.spheres_of(particle)) {
            centres.push_back(centre);
            velocities.push_back(particle.velocity + cross(particle.spin, centre - particle.position));
            radii.push_back(radius);
            owners.push_back(&particle);
        }
    }
    PolyData data(centres);
    data.add(Of::points, "particle", column_of(owners, &Particle::id));
    data.add(Of::points, "velocity", velocities);
    data.add(Of::points, "radius", radii);
    data.add(Of::points, "material", column_of(owners, [](const Particle* owner) { return material_number(*owner); }));
    data.add(Of::points, "clump", column_of(owners, [](const Particle* owner) { return clump_number(*owner); }));
    return data;
}

/// A line for each lasting contact: from centre to centre, or to the point on a collider.
PolyData contact_data(const World& world, const std::vector<Particle>& particles) {
    const std::vector<Contact> contacts = world.contacts();
    std::vector<Vec3d> ends;
    std::vector<std::uint32_t> indices;
    for (const Contact& contact : contacts) {
        const Vec3d from = find_particle(particles, contact.particle)->position;
        const Vec3d to = contact.pair ? find_particle(particles, contact.other)->position : contact.point;
        for (const Vec3d& end : {from, from + shortest_image(to - from, world.settings().periodic)}) {
            indices.push_back(std::uint32_t(ends.size()));
            ends.push_back(end);
        }
    }
    PolyData data(ends, indices, 2);
    data.add(Of::cells, "particle", column_of(contacts, &Contact::particle));
    data.add(Of::cells, "other", column_of(contacts, &Contact::other));
    data.add(Of::cells, "pair",
             column_of(contacts, [](const Contact& contact) { return std::uint32_t{contact.pair}; }));
    data.add(Of::cells, "force", column_of(contacts, &Contact::force));
    return data;
}

Bounds box_after(const Transformd& transform, const Bounds& box) {
    Bounds moved;
    for (int corner = 0; corner < 8 && !box.empty(); ++corner) {
        const auto end = [&](int axis) { return (corner >> axis & 1) != 0 ? box.high[axis] : box.low[axis]; };
        moved.include(apply(transform, Vec3d{end(0), end(1), end(2)}));
    }
    return moved;
}

/// Around the particles, the emitters and all that is finite of the colliders.
Bounds view_bounds_of(const World& world, const std::vector<Particle>& particles) {
    Bounds view_bounds;
    for (const Particle& particle : particles) view_bounds.include(particle.position);
    for (const Emitter& emitter : world.emitters())
        view_bounds.include(
            apply(emitter.parent ? world.pose(*emitter.parent) : Transformd{}, emitter.transform.position));
    for (ColliderId id = 0; id < world.colliders().size(); ++id) {
        const Shape& shape = world.colliders()[id].shape;
        const Bounds own = is_endless(shape) ? Bounds{{}, {}} : bounds_of(triangulate(shape, {}));
        if (!own.empty()) view_bounds.include(box_after(world.pose(id), own));
    }
    if (view_bounds.empty()) view_bounds = {{}, {}};
    return view_bounds.grown(max_norm(view_bounds.size()) > 0 ? 0.1 * max_norm(view_bounds.size()) : 1);
}

bool is_switched_on(std::span<const Collider> colliders, std::optional<ColliderId> id) {
    while (id && colliders[*id].enabled) id = colliders[*id].parent;
    return !id;
}

PolyData collider_data(std::span<const Shape> shapes, std::span<const Transformd> poses, const Bounds& view_bounds,
                       std::span<const SurfaceMap> maps) {
    std::vector<Vec3d> points;
    std::vector<std::uint32_t> indices, owners, features;
    decltype(SurfaceMap::values) values;
    for (ColliderId id = 0; id < shapes.size(); ++id) {
        const Mesh mesh = triangulate(shapes[id], box_after(inverse(poses[id]), view_bounds));
        for (std::size_t index = 0; index < mesh.triangles.size(); ++index) {
            for (const std::uint32_t corner : mesh.triangles[index])
                indices.push_back(std::uint32_t(points.size()) + corner);
            owners.push_back(id);
            features.push_back(std::uint32_t(mesh.number_of(index)));
        }
        for (const Vec3d& vertex : mesh.vertices) points.push_back(apply(poses[id], vertex));

        const auto map = std::ranges::lower_bound(maps, id, {}, &SurfaceMap::collider);
        for (std::size_t quantity = 0; quantity < values.size() && !maps.empty(); ++quantity) {
            std::vector<double>& column = values[quantity];
            if (map != maps.end() && map->collider == id)
                column.insert(column.end(), map->values[quantity].begin(), map->values[quantity].end());
            column.resize(owners.size(), std::numeric_limits<double>::quiet_NaN());
        }
    }
    PolyData data(points, indices, 3);
    data.add(Of::cells, "collider", owners);
    data.add(Of::cells, "feature", features);
    for (std::size_t quantity = 0; quantity < values.size() && !maps.empty(); ++quantity)
        data.add(Of::cells, map_quantity_names[quantity], values[quantity]);
    return data;
}

const std::filesystem::path& checked_as_pvd(const std::filesystem::path& file) {
    if (file.extension() != ".pvd") throw InputError({file.string()}, "a VTK series must be named NAME.pvd");
    return file;
}

/// Whether a file is named as `add_frame` names them.
bool is_frame_file(const std::filesystem::path& file) {
    const std::string stem = file.stem().string();
    const std::string kind = stem.substr(0, stem.find_last_not_of("0123456789") + 1);
    return file.extension() == ".vtp" && kind != stem &&
           (kind == "particles_" || kind == "contacts_" || kind == "colliders_" || kind == "spheres_");
}

}  // namespace

VtkSeries::VtkSeries(const std::filesystem::path& file)
    : index_(checked_as_pvd(file)), folder_(file.parent_path() / (file.stem().string() + "_frames")) {}

void VtkSeries::add_frame(const World& world) {
    const auto write = [&](std::string_view name, const PolyData& data) {
        const std::string file = fmt::format("{}_{:05}.vtp", name, frames_);
        data.write(folder_.draft_of(file));
        return folder_.path().filename() / file;
    };
    const std::vector<Particle> particles = world.particles();
    const bool has_clumps = !world.settings().clumps.empty();
    collection_.add(world.time(), 0, "particles", write("particles", particle_data(particles, has_clumps)));
    collection_.add(world.time(), 1, "contacts", write("contacts", contact_data(world, particles)));

    if (frames_ == 0) view_bounds_ = view_bounds_of(world, particles);
    ColliderLayout layout;
    for (ColliderId id = 0; id < world.colliders().size(); ++id) {
        layout.shapes.push_back(is_switched_on(world.colliders(), id) ? world.colliders()[id].shape : Shape{});
        layout.poses.push_back(world.pose(id));
    }
    const std::vector<SurfaceMap> maps = surface_maps(world);
    if (frames_ == 0 || !maps.empty() || layout != last_layout_)
        last_colliders_ = write("colliders", collider_data(layout.shapes, layout.poses, view_bounds_, maps));
    collection_.add(world.time(), 2, "colliders", last_colliders_);
    if (clumps_ != world.settings().clumps) {
        clumps_ = world.settings().clumps;
        geometry_ = ClumpGeometry(clumps_);
    }
    if (has_clumps) collection_.add(world.time(), 3, "spheres", write("spheres", sphere_data(particles, geometry_)));
    last_layout_ = std::move(layout);
    ++frames_;
}

void VtkSeries::finish(OutputGroup& group) {
    index_.write(collection_.text());
    folder_.add_to(group, is_frame_file);
    group.add(index_);
}

}  // namespace carom
