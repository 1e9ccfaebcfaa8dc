#include "carom/run/exports.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <functional>

#include "carom/io/input_error.hpp"
#include "carom/io/triangulate.hpp"
#include "carom/run/moment.hpp"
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

PolyData particle_data(const std::vector<Particle>& particles) {
    PolyData data(column_of(particles, &Particle::position));
    data.add(Of::points, "id", column_of(particles, &Particle::id));
    data.add(Of::points, "velocity", column_of(particles, &Particle::velocity));
    data.add(Of::points, "spin", column_of(particles, &Particle::spin));
    data.add(Of::points, "radius", column_of(particles, &Particle::radius));
    data.add(Of::points, "mass", column_of(particles, &Particle::mass));
    data.add(Of::points, "material", column_of(particles, material_number));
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
Bounds stage_of(const World& world, const std::vector<Particle>& particles) {
    Bounds stage;
    for (const Particle& particle : particles) stage.include(particle.position);
    for (const Emitter& emitter : world.emitters())
        stage.include(apply(emitter.parent ? world.pose(*emitter.parent) : Transformd{}, emitter.transform.position));
    for (ColliderId id = 0; id < world.colliders().size(); ++id) {
        const Shape& shape = world.colliders()[id].shape;
        const Bounds own = is_endless(shape) ? Bounds{{}, {}} : bounds_of(triangulate(shape, {}));
        if (!own.empty()) stage.include(box_after(world.pose(id), own));
    }
    if (stage.empty()) stage = {{}, {}};
    return stage.grown(max_norm(stage.size()) > 0 ? 0.1 * max_norm(stage.size()) : 1);
}

bool is_switched_on(std::span<const Collider> colliders, std::optional<ColliderId> id) {
    while (id && colliders[*id].enabled) id = colliders[*id].parent;
    return !id;
}

PolyData collider_data(std::span<const Shape> shapes, std::span<const Transformd> poses, const Bounds& stage,
                       std::span<const SurfaceMap> maps) {
    std::vector<Vec3d> points;
    std::vector<std::uint32_t> indices, owners, features;
    decltype(SurfaceMap::values) values;
    for (ColliderId id = 0; id < shapes.size(); ++id) {
        const Mesh mesh = triangulate(shapes[id], box_after(inverse(poses[id]), stage));
        for (std::size_t index = 0; index < mesh.triangles.size(); ++index) {
            for (const std::uint32_t corner : mesh.triangles[index])
                indices.push_back(std::uint32_t(points.size()) + corner);
            owners.push_back(id);
            features.push_back(std::uint32_t(mesh.number_of(index)));
        }
        for (const Vec3d& vertex : mesh.vertices) points.push_back(apply(poses[id], vertex));

        const auto map = std::ranges::find(maps, id, &SurfaceMap::collider);
        for (std::size_t quantity = 0; quantity < values.size() && !maps.empty(); ++quantity) {
            std::vector<double>& column = values[quantity];
            if (map != maps.end())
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

std::string xyz_header(const World& world) {
    const Vec3d& period = world.settings().periodic;
    std::string box;
    if (period != Vec3d{}) {
        // An open axis needs some length too, or the cell would have no volume.
        const auto side = [&](int axis) { return period[axis] > 0 ? period[axis] : max_norm(period); };
        box = fmt::format("Lattice=\"{} 0 0 0 {} 0 0 0 {}\" ", side(0), side(1), side(2));
    }
    const auto wraps = [&](int axis) { return period[axis] > 0 ? 'T' : 'F'; };
    return fmt::format(
        "{}\n{}Properties=species:S:1:pos:R:3:id:I:1:velo:R:3:omega:R:3:radius:R:1:masses:R:1:material:I:1 "
        "Time={:#} pbc=\"{} {} {}\"\n",
        world.particle_count(), box, world.time(), wraps(0), wraps(1), wraps(2));
}

}  // namespace

VtkSeries::VtkSeries(const std::filesystem::path& file)
    : index_(checked_as_pvd(file)), folder_(file.stem().string() + "_frames") {
    std::error_code error;
    std::filesystem::create_directory(file.parent_path() / folder_, error);
    if (error) throw InputError({(file.parent_path() / folder_).string()}, "cannot be made: " + error.message());
}

void VtkSeries::add_frame(const World& world) {
    const auto write = [&](std::string_view name, const PolyData& data) {
        std::filesystem::path file = folder_ / fmt::format("{}_{:05}.vtp", name, frames_);
        data.write(index_.path().parent_path() / file);
        return file;
    };
    const std::vector<Particle> particles = world.particles();
    collection_.add(world.time(), 0, "particles", write("particles", particle_data(particles)));
    collection_.add(world.time(), 1, "contacts", write("contacts", contact_data(world, particles)));

    if (frames_ == 0) stage_ = stage_of(world, particles);
    Setting setting;
    for (ColliderId id = 0; id < world.colliders().size(); ++id) {
        setting.shapes.push_back(is_switched_on(world.colliders(), id) ? world.colliders()[id].shape : Shape{});
        setting.poses.push_back(world.pose(id));
    }
    const std::vector<SurfaceMap> maps = surface_maps(world);
    if (frames_ == 0 || !maps.empty() || setting != last_setting_)
        last_colliders_ = write("colliders", collider_data(setting.shapes, setting.poses, stage_, maps));
    collection_.add(world.time(), 2, "colliders", last_colliders_);
    last_setting_ = std::move(setting);
    ++frames_;
}

void VtkSeries::finish() {
    index_.write(collection_.text());
    index_.commit();
}

void write_xyz_frame(OutputFile& file, const World& world) {
    constexpr std::size_t chunk = 1 << 14, piece = 512;
    const Workers workers(world.execution().threads);
    file.write(xyz_header(world));
    for (std::size_t done = 0; done < world.particle_count(); done += chunk) {
        const std::vector<Particle> particles = world.particles(done, chunk);
        std::vector<std::string> pieces(chunk / piece);
        workers.for_ranges(particles.size(), piece, [&](std::size_t first, std::size_t end) {
            fmt::memory_buffer text;
            const auto put = [&](const Vec3d& v) {
                fmt::format_to(fmt::appender(text), FMT_COMPILE(" {} {} {}"), v.x, v.y, v.z);
            };
            for (const Particle& particle : std::span(particles).subspan(first, end - first)) {
                // ASE wants a chemical element, and X is its word for none.
                text.push_back('X');
                put(particle.position);
                fmt::format_to(fmt::appender(text), FMT_COMPILE(" {}"), particle.id);
                put(particle.velocity);
                put(particle.spin);
                fmt::format_to(fmt::appender(text), FMT_COMPILE(" {} {} {}\n"), particle.radius, particle.mass,
                               material_number(particle));
            }
            pieces[first / piece] = fmt::to_string(text);
        });
        for (const std::string& text : pieces) file.write(text);
    }
}

}  // namespace carom
