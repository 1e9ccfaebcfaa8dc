#include "carom/sim/validate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "carom/collision/primitives.hpp"
#include "carom/math/matrix.hpp"
#include "carom/sim/error.hpp"
#include "carom/sim/material_keys.hpp"
#include "sim/src/model/clump_shape.hpp"

namespace carom {
namespace {

[[noreturn]] void fail(std::string_view name, std::string_view rule, double value) {
    throw Error(fmt::format("{} must be {}, not {:.12g}", name, rule, value));
}

[[noreturn]] void fail_range(std::string_view name, double value, const Allowed& range) {
    if (!std::isfinite(value)) fail(name, "a finite number", value);
    if (value > range.high) fail(name, fmt::format("at most {:.12g}", range.high), value);
    if (range.low > 0 && range.low < 1 && value <= 0) fail(name, range.or_zero ? "at least 0" : "positive", value);
    fail(name, fmt::format("at least {:.12g}", range.low), value);
}

void require(bool holds, const char* message) {
    if (!holds) throw Error(message);
}

void check(std::string_view name, double value, const Allowed& range = allow::any) {
    if (!range.contains(value)) fail_range(name, value, range);
}

void check(std::string_view name, const Vec3d& value, const Allowed& range = allow::any) {
    for (const double part : {value.x, value.y, value.z}) check(name, part, range);
}

void check_direction(std::string_view name, const Vec3d& value) {
    check(name, value);
    if (max_norm(value) < 1 / limits::magnitude) throw Error(fmt::format("{} must not be zero", name));
}

void check_corners(const Bounds& box) {
    check("min", box.low);
    check("max", box.high);
    require(!box.empty(), "min must not exceed max on any axis");
}

void check_material(std::optional<MaterialId> id, const WorldSettings& settings) {
    if (id && *id >= settings.materials.size()) throw Error(fmt::format("there is no material {}", *id));
}

/// Runs `checks`, and puts "KIND 'NAME': " before the message of any error.
template <typename Checks>
void check_named(std::string_view kind, const std::string& name, const Checks& checks) {
    try {
        checks();
    } catch (const Error& error) {
        throw Error(std::string(kind) + (name.empty() ? "" : " '" + name + "'") + ": " + error.what());
    }
}

void check_rotation(std::string_view name, const Quatd& rotation) {
    for (const double part : {rotation.x, rotation.y, rotation.z, rotation.w}) check(name, part);
    require(dot(rotation, rotation) >= 1 / limits::magnitude, "a rotation's quaternion must not be zero");
}

void check_pose(const Transformd& pose) {
    check("position", pose.position);
    check_rotation("rotation", pose.rotation);
    check("scale", pose.scale, allow::positive);
}

/// The radius of a clump's bounding sphere. Shapes are remembered, since one takes long to work out and every particle
/// asks for its own.
double bounding_radius(ClumpId id, const Clump& clump, double radius) {
    struct Known {
        std::vector<ClumpSphere> spheres;
        double extent = 0, own_radius = 0;
    };
    thread_local std::vector<Known> known;
    if (id >= known.size()) known.resize(id + 1);
    if (known[id].spheres != clump.spheres) {
        const engine::ClumpShape shape(clump);
        known[id] = {clump.spheres, shape.extent, shape.own_radius};
    }
    return known[id].extent * (radius > 0 ? radius : known[id].own_radius);
}

void check_radius(double radius, std::optional<ClumpId> clump, const WorldSettings& settings) {
    check("radius", radius, allow::zero_or_positive);
    if (clump && *clump >= settings.clumps.size()) throw Error(fmt::format("there is no clump {}", *clump));
    if (!settings.particle_collisions || settings.periodic == Vec3d{}) return;
    // Wider particles could touch two images of one neighbour at once.
    const double reach = clump ? bounding_radius(*clump, settings.clumps[*clump], radius) : radius;
    for (const double period : {settings.periodic.x, settings.periodic.y, settings.periodic.z}) {
        if (period > 0 && reach > period / 4)
            fail(clump ? "a clump's bounding radius" : "radius", "at most a quarter of the periodic box", reach);
    }
}

void check_sizes(const RadiusRange& range, std::optional<ClumpId> clump, const WorldSettings& settings) {
    check_radius(range.low, clump, settings);
    check_radius(range.high, clump, settings);
    require(range.low <= range.high, "a range of radius must give the smaller one first");
    require(range.low > 0 || range.high == 0, "a range of radius must start above 0");
}

void check_sizes(std::vector<SieveRow> rows, std::optional<ClumpId> clump, const WorldSettings& settings) {
    require(!rows.empty(), "a sieve table needs at least one row");
    for (const SieveRow& row : rows) {
        check("a sieve's diameter", row.diameter, allow::positive);
        check("the share passing a sieve", row.passing, allow::fraction);
    }
    std::ranges::sort(rows, {}, &SieveRow::diameter);
    require(std::ranges::adjacent_find(rows, {}, &SieveRow::diameter) == rows.end(),
            "a sieve table gives one diameter twice");
    require(std::ranges::is_sorted(rows, {}, &SieveRow::passing),
            "a wider sieve must pass at least the share that a finer one does");
    if (rows.back().passing != 1) fail("the share passing the widest sieve", "1", rows.back().passing);
    check_radius(SizeDistribution(rows).largest(), clump, settings);
}

/// Checks what a fill and an emitter have in common: the sizes, and the particle that supplies the other values.
void check_batch(Particle model, const Sizes& sizes, double speed, const WorldSettings& settings) {
    std::visit([&](const auto& given) { check_sizes(given, model.clump, settings); }, sizes);
    check("speed", speed, allow::not_negative);
    model.position = {};
    model.radius = 0;
    model.clump.reset();  // It has been checked at the sizes that it will have.
    validate(model, settings);
}

void check_keyframes(const Motion& motion, double dt) {
    const auto& frames = motion.keyframes;
    double reach = 0;
    for (std::size_t index = 0; index < frames.size(); ++index) {
        check("a keyframe's time", frames[index].time);
        check_pose({frames[index].position, frames[index].rotation});
        reach = max(reach, max_norm(frames[index].position));
        if (index == 0) continue;

        const double interval = frames[index].time - frames[index - 1].time;
        require(interval > 0, "the times of keyframes must increase");
        check("the time between keyframes", interval, allow::positive);
        check("the velocity between keyframes", (frames[index].position - frames[index - 1].position) / interval);
    }
    if (!motion.loop || frames.size() < 2) return;

    constexpr double rounding = 1e-12;
    const Keyframe &first = frames.front(), &last = frames.back();
    require(max_norm(last.position - first.position) <= rounding * reach &&
                length(rotation_vector(conjugate(first.rotation) * last.rotation)) <= rounding,
            "keyframes that loop must end where they begin, or the collider would jump");
    check("the count of looping keyframes passed in one step",
          double(frames.size() - 1) * dt / (last.time - first.time), {0, limits::turn_per_step});
}

void check_mesh(const std::shared_ptr<const Mesh>& mesh) {
    require(mesh && !mesh->triangles.empty(), "the mesh has no triangles");
    check("the count of triangles", double(mesh->triangles.size()), {0, limits::triangles});
    for (const Vec3d& vertex : mesh->vertices) check("a vertex", vertex);
    for (const auto& corners : mesh->triangles)
        require(std::ranges::max(corners) < mesh->vertices.size(), "a triangle names a vertex that is not there");
    const std::vector<std::uint32_t>& numbers = mesh->numbers;
    require(numbers.empty() || (numbers.size() == mesh->triangles.size() && std::ranges::is_sorted(numbers) &&
                                numbers.back() < limits::triangles),
            "the triangles' numbers must rise, one for each");
}

/// A convex shape that is not empty has an edge, or else its planes are parallel and one of them is a face.
bool have_common_point(std::span<const Plane> planes) {
    double slack = 0;
    for (const Plane& plane : planes) slack = max(slack, 1e-12 * abs(plane.offset));
    std::vector<Plane> grown = distinct_planes(planes);
    for (Plane& plane : grown) plane.offset += slack;

    const auto is_face = [&](const Plane& plane) { return contains(grown, plane.normal * plane.offset); };
    return std::ranges::any_of(planes, is_face) || !edges_of(grown).empty();
}

void check_shape(const shape::Group& /*group*/) {}
void check_shape(const shape::Plane& plane) { check_direction("normal", plane.normal); }
void check_shape(const shape::Sphere& sphere) { check("radius", sphere.radius, allow::positive); }
void check_shape(const shape::Box& box) { check("size", box.size, allow::positive); }

void check_shape(const shape::Convex& convex) {
    check("the count of planes", double(convex.planes.size()), {1, limits::convex_planes});
    std::vector<Plane> planes;
    for (const auto& [x, y, z, offset] : convex.planes) {
        const Vec3d normal{x, y, z};
        check_direction("the normal of each of the planes", normal);
        planes.push_back({normalized(normal), offset / length(normal)});
        check("the distance of each of the planes", planes.back().offset);
    }
    require(have_common_point(planes), "the planes enclose nothing; normals point outward, and n.p <= d inside");
}

void check_shape(const shape::Capsule& capsule) {
    check("from", capsule.from);
    check("to", capsule.to);
    check("radius", capsule.radius, allow::positive);
}

void check_shape(const shape::Triangle& triangle) {
    for (const Vec3d& vertex : triangle.vertices) check("vertices", vertex);
    const auto& [a, b, c] = triangle.vertices;
    require(!is_singular(2 * triangle_area(a, b, c), length(b - a) * length(c - a)),
            "the vertices must not lie on one line");
}

void check_shape(const shape::Wall& wall) {
    const Vec3d from{wall.from[0], 0, wall.from[1]}, to{wall.to[0], 0, wall.to[1]};
    check("from", from);
    check("to", to);
    require(max_norm(to - from) >= 1 / limits::magnitude, "from and to must differ");
}

void check_shape(const shape::Tube& tube) {
    check("radius", tube.radius, allow::zero_or_positive);
    check("top_radius", tube.top_radius, allow::zero_or_positive);
    require(tube.radius > 0 || tube.top_radius > 0, "radius and top_radius must not both be 0");
    check("height", tube.height, allow::positive);
    check("segments", tube.segments, {3, limits::tube_segments});
}

void check_shape(const shape::Surface& surface) {
    check_mesh(surface.mesh);
    check("scale", surface.stretch, allow::positive);
}

void check_clump(const Clump& clump) {
    require(!clump.spheres.empty(), "it needs at least one sphere");
    check("the count of spheres", double(clump.spheres.size()), {1, limits::clump_spheres});
    Bounds bounds;
    double smallest = infinity;
    for (const auto& [centre, radius] : clump.spheres) {
        check("a sphere's centre", centre);
        check("a sphere's radius", radius, allow::positive);
        bounds.include(Bounds{centre, centre}.grown(radius));
        smallest = min(smallest, radius);
    }
    // The contact solver works in float.
    if (smallest < 1e-6 * max_norm(bounds.size()))
        fail("a sphere's radius", "at least a millionth of the clump's size", smallest);
    if (clump.mesh) check_mesh(clump.mesh);
}

void check_clumps(std::span<const Clump> clumps) {
    check("the count of clumps", double(clumps.size()), {0, limits::clumps});
    std::vector<std::string_view> names;
    for (const Clump& clump : clumps) {
        check_named("clump", clump.name, [&] { check_clump(clump); });
        if (!clump.name.empty()) names.emplace_back(clump.name);
    }
    std::ranges::sort(names);
    if (const auto twice = std::ranges::adjacent_find(names); twice != names.end())
        throw Error(fmt::format("two clumps are named '{}'", *twice));
}

void check_joint(const Joint& joint, const Motion& motion) {
    require(!moves(motion), "a joint cannot be combined with a motion; give the motion to a parent or a child");
    require(joint.kind <= Joint::Kind::hinge, "the joint's kind is not one that carom knows");
    check_direction("the joint's axis", joint.axis);
    const bool is_hinge = joint.kind == Joint::Kind::hinge;
    check("the joint's mass", joint.mass, {1 / limits::mass, limits::mass, is_hinge});
    check("the joint's inertia", joint.inertia, {1 / limits::mass, limits::mass, !is_hinge});
    check("about", joint.about.value_or(Vec3d{}));
    check("the joint's force", joint.force);
    check("the joint's stiffness", joint.stiffness, allow::not_negative);
    check("the joint's damping", joint.damping, allow::not_negative);
    check("the joint's speed", joint.speed);
    require(joint.low <= 0 && joint.high >= 0, "the joint's limits must hold its starting pose: low <= 0 <= high");
    if (!joint.motor_speed) return;
    check("motor_speed", *joint.motor_speed);
    if (joint.force < 0) fail("force, which is the most that the motor can exert,", "0 or more", joint.force);
}

void check_source(const source::Point& /*point*/) {}
void check_source(const source::Disc& disc) { check("the disc's radius", disc.radius, allow::not_negative); }
void check_source(const source::Box& box) { check("size", box.size, allow::not_negative); }

void check_source(const source::Surface& surface) {
    check_mesh(surface.mesh);
    const auto& vertices = surface.mesh->vertices;
    const auto has_area = [&](const auto& corners) {
        return triangle_area(vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]) > 0;
    };
    require(std::ranges::any_of(surface.mesh->triangles, has_area), "the mesh has no area");
}

void check_schedule(const Emitter& emitter, double dt) {
    check("rate", emitter.rate, allow::not_negative);
    check("mass_rate", emitter.mass_rate, allow::not_negative);
    require(emitter.rate == 0 || emitter.mass_rate == 0, "give rate or mass_rate, not both");
    check("the count of particles that rate asks for in one step", emitter.rate * dt, {0, limits::particles});
    check("burst", double(emitter.burst), {0, limits::particles});
    check("start", emitter.start);
    if (!(emitter.stop >= emitter.start)) fail("stop", "no earlier than start", emitter.stop);
    if (!(emitter.lifetime > 0)) fail("lifetime", "positive", emitter.lifetime);
}

}  // namespace

void validate(const WorldSettings& settings) {
    check("dt", settings.dt, allow::positive);
    check("gravity", settings.gravity);
    check("the fall under gravity in one step", settings.gravity * square(settings.dt));
    check("drag", settings.drag, allow::not_negative);
    check("rest_speed", settings.rest_speed.value_or(0), allow::not_negative);
    check("periodic", settings.periodic, allow::zero_or_positive);
    if (settings.bounds) check_named("bounds", "", [&box = *settings.bounds] { check_corners(box); });

    check("the count of materials", double(settings.materials.size()), {1, limits::materials});
    for (const Material& material : settings.materials) {
        check_named("material", material.name, [&] {
            for (const MaterialKey& key : material_keys) check(key.name, material.*key.member, key.allowed);
        });
    }
    for (const MaterialPair& pair : settings.pairs) {
        check_named("a pair of materials", "", [&] {
            for (const MaterialId id : pair.materials) check_material(id, settings);
            for (const MaterialKey& key : material_keys) {
                if (key.in_pair != nullptr && pair.*key.in_pair) check(key.name, *(pair.*key.in_pair), key.allowed);
            }
        });
    }
    check_clumps(settings.clumps);
}

void validate(const Particle& particle, const WorldSettings& settings) {
    check("position", particle.position);
    check("velocity", particle.velocity);
    check("spin", particle.spin);
    check_radius(particle.radius, particle.clump, settings);
    if (particle.orientation != Quatd{}) check_rotation("quaternion", particle.orientation);
    if (particle.mass != 0) check("mass", particle.mass, {1 / limits::mass, limits::mass});
    check_material(particle.material, settings);
    require(!std::isnan(particle.expiry), "the time at which a particle expires must be a number");
}

void validate(const Motion& motion, const WorldSettings& settings) {
    check("velocity", motion.velocity);
    check("spin", motion.spin);
    check("about", motion.about.value_or(Vec3d{}));
    check("surface_velocity", motion.surface_velocity);
    check("start", motion.start);
    check("ramp", motion.ramp, allow::zero_or_positive);
    check("amplitude", motion.oscillation.amplitude);
    check("swing", motion.oscillation.swing);
    check("frequency", motion.oscillation.frequency, allow::not_negative);
    check("phase", motion.oscillation.phase);
    check_keyframes(motion, settings.dt);

    const double rate = turn_rate({.spin = motion.spin, .oscillation = motion.oscillation}, 0);
    check("the radians of spin and oscillation in one step", rate * settings.dt, {0, limits::turn_per_step});
}

void validate(const Collider& collider, const WorldSettings& settings) {
    check_named("collider", collider.name, [&] {
        std::visit([](const auto& shape) { check_shape(shape); }, collider.shape);
        check_pose(collider.transform);
        check_material(collider.material, settings);
        require(collider.response <= Response::sense, "the response is not one that carom knows");
        validate(collider.motion, settings);
        if (collider.joint) check_joint(*collider.joint, collider.motion);
    });
}

void validate(const Emitter& emitter, const WorldSettings& settings) {
    check_named("emitter", emitter.name, [&] {
        std::visit([](const auto& source) { check_source(source); }, emitter.source);
        check_pose(emitter.transform);
        check_schedule(emitter, settings.dt);
        check_direction("direction", emitter.direction);
        require(emitter.spread <= Spread::cosine, "the spread is not one that carom knows");
        check("the cone's half angle in degrees", to_degrees(emitter.cone), {0, 180});
        check("temperature", emitter.temperature, allow::not_negative);
        check_batch(emitter.particle, emitter.sizes, emitter.speed, settings);
    });
}

void validate(const Fill& fill, const WorldSettings& settings) {
    check_named("fill", "", [&] {
        if (!fill.inside || fill.box != Bounds{}) check_corners(fill.box);
        check("count", double(fill.count), {0, limits::particles});
        check_batch(fill.particle, fill.sizes, fill.speed, settings);
    });
}

}  // namespace carom
