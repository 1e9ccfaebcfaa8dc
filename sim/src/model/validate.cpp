#include "carom/sim/validate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "carom/math/determinant.hpp"
#include "carom/math/geometry.hpp"
#include "sim/src/model/require.hpp"

namespace carom {
namespace {

void check_contact_law(double restitution, double friction, double rolling_friction) {
    require::within("restitution", restitution, 0, 1);
    require::not_negative("friction", friction);
    require::not_negative("rolling_friction", rolling_friction);
}

void check_corners(const Bounds& box) {
    require::finite("min", box.low);
    require::finite("max", box.high);
    require::that(!box.empty(), "min must not exceed max on any axis");
}

void check_radius(double radius, const WorldSettings& settings) {
    require::zero_or_positive("radius", radius);
    if (!settings.particle_collisions) return;
    // Wider balls could touch two images of one neighbour at once.
    for (const double period : {settings.periodic.x, settings.periodic.y, settings.periodic.z}) {
        if (period > 0 && radius > period / 4) require::fail("radius", "at most a quarter of the periodic box", radius);
    }
}

void check_sizes(const RadiusRange& range, const WorldSettings& settings) {
    check_radius(range.low, settings);
    check_radius(range.high, settings);
    require::that(range.low <= range.high, "a range of radius must give the smaller one first");
    require::that(range.low > 0 || range.high == 0, "a range of radius must start above 0");
}

void check_sizes(std::vector<SieveRow> rows, const WorldSettings& settings) {
    require::that(!rows.empty(), "a sieve table needs at least one row");
    for (const SieveRow& row : rows) {
        require::positive("a sieve's diameter", row.diameter);
        require::within("the share passing a sieve", row.passing, 0, 1);
    }
    std::ranges::sort(rows, {}, &SieveRow::diameter);
    require::that(std::ranges::adjacent_find(rows, {}, &SieveRow::diameter) == rows.end(),
                  "a sieve table gives one diameter twice");
    require::that(std::ranges::is_sorted(rows, {}, &SieveRow::passing),
                  "a wider sieve must pass at least the share that a finer one does");
    if (rows.back().passing != 1) require::fail("the share passing the widest sieve", "1", rows.back().passing);
    check_radius(SizeDistribution(rows).largest(), settings);
}

/// What a fill and an emitter have in common.
void check_batch(Particle model, const Sizes& sizes, double speed, const WorldSettings& settings) {
    std::visit([&](const auto& given) { check_sizes(given, settings); }, sizes);
    require::not_negative("speed", speed);
    model.position = {};
    model.radius = 0;
    validate(model, settings);
}

void check_keyframes(const Motion& motion, double dt) {
    const auto& frames = motion.keyframes;
    double reach = 0;
    for (std::size_t index = 0; index < frames.size(); ++index) {
        require::finite("a keyframe's time", frames[index].time);
        require::finite("a keyframe's position", frames[index].position);
        require::rotation(frames[index].rotation);
        reach = max(reach, max_norm(frames[index].position));
        if (index == 0) continue;

        const double interval = frames[index].time - frames[index - 1].time;
        require::that(interval > 0, "the times of keyframes must increase");
        require::positive("the time between keyframes", interval);
        require::finite("the velocity between keyframes",
                        (frames[index].position - frames[index - 1].position) / interval);
    }
    if (!motion.loop || frames.size() < 2) return;

    constexpr double rounding = 1e-12;
    const Keyframe &first = frames.front(), &last = frames.back();
    require::that(max_norm(last.position - first.position) <= rounding * reach &&
                      length(rotation_vector(conjugate(first.rotation) * last.rotation)) <= rounding,
                  "keyframes that loop must end where they begin, or the collider would jump");
    require::within("the count of looping keyframes passed in one step",
                    double(frames.size() - 1) * dt / (last.time - first.time), 0, limits::turn_per_step);
}

void check_mesh(const std::shared_ptr<const Mesh>& mesh) {
    require::that(mesh && !mesh->triangles.empty(), "the mesh has no triangles");
    require::within("the count of triangles", double(mesh->triangles.size()), 0, limits::triangles);
    for (const Vec3d& vertex : mesh->vertices) require::finite("a vertex", vertex);
    for (const auto& corners : mesh->triangles) {
        require::that(std::ranges::max(corners) < mesh->vertices.size(), "a triangle names a vertex that is not there");
    }
    const std::vector<std::uint32_t>& numbers = mesh->numbers;
    require::that(numbers.empty() || (numbers.size() == mesh->triangles.size() && std::ranges::is_sorted(numbers) &&
                                      numbers.back() < limits::triangles),
                  "the triangles' numbers must rise, one for each");
}

/// Whether some point of a line lies in all the half-spaces.
bool line_meets(std::span<const HalfSpace<double>> planes, const Vec3d& origin, const Vec3d& direction, double slack) {
    double enter = -infinity, leave = infinity;
    for (const auto& plane : planes) {
        const double room = slack - signed_distance(plane, origin), climb = dot(plane.normal, direction);
        if (abs(climb) < 1e-12) {
            if (room < 0) return false;
        } else if (climb > 0) {
            leave = min(leave, room / climb);
        } else {
            enter = max(enter, room / climb);
        }
    }
    return enter <= leave;
}

/// A convex shape that is not empty has an edge, or else its planes are parallel and one of them is a face.
bool share_a_point(std::span<const HalfSpace<double>> planes) {
    double slack = 0;
    for (const auto& plane : planes) slack = max(slack, 1e-12 * abs(plane.offset));

    for (std::size_t index = 0; index < planes.size(); ++index) {
        const auto& [normal, offset] = planes[index];
        if (line_meets(planes, normal * offset, {}, slack)) return true;
        for (const auto& other : planes.first(index)) {
            const Vec3d edge = cross(normal, other.normal);
            const auto origin = solve(normal, other.normal, edge, {offset, other.offset, 0});
            if (origin && line_meets(planes, *origin, normalized(edge), slack)) return true;
        }
    }
    return false;
}

void check_lengths(std::string_view name, const Vec3d& lengths) {
    for (const double side : {lengths.x, lengths.y, lengths.z}) require::positive(name, side);
}

void check_shape(const shape::Group& /*group*/) {}
void check_shape(const shape::Plane& plane) { require::direction("normal", plane.normal); }
void check_shape(const shape::Sphere& sphere) { require::positive("radius", sphere.radius); }
void check_shape(const shape::Box& box) { check_lengths("size", box.size); }

void check_shape(const shape::Convex& convex) {
    require::within("the count of planes", double(convex.planes.size()), 1, limits::convex_planes);
    std::vector<HalfSpace<double>> planes;
    for (const auto& [x, y, z, offset] : convex.planes) {
        const Vec3d normal{x, y, z};
        require::direction("the normal of each of the planes", normal);
        planes.push_back({normalized(normal), offset / length(normal)});
        require::finite("the distance of each of the planes", planes.back().offset);
    }
    require::that(share_a_point(planes), "the planes enclose nothing; normals point outward, and n.p <= d inside");
}

void check_shape(const shape::Capsule& capsule) {
    require::finite("from", capsule.from);
    require::finite("to", capsule.to);
    require::positive("radius", capsule.radius);
}

void check_shape(const shape::Triangle& triangle) {
    for (const Vec3d& vertex : triangle.vertices) require::finite("vertices", vertex);
    const auto& [a, b, c] = triangle.vertices;
    require::that(!is_singular(2 * triangle_area(a, b, c), length(b - a) * length(c - a)),
                  "the vertices must not lie on one line");
}

void check_shape(const shape::Wall& wall) {
    const Vec3d from{wall.from[0], 0, wall.from[1]}, to{wall.to[0], 0, wall.to[1]};
    require::finite("from", from);
    require::finite("to", to);
    require::that(max_norm(to - from) >= 1 / limits::magnitude, "from and to must differ");
}

void check_shape(const shape::Tube& tube) {
    require::zero_or_positive("radius", tube.radius);
    require::zero_or_positive("top_radius", tube.top_radius);
    require::that(tube.radius > 0 || tube.top_radius > 0, "radius and top_radius must not both be 0");
    require::positive("height", tube.height);
    require::within("segments", tube.segments, 3, limits::tube_segments);
}

void check_shape(const shape::Surface& surface) {
    check_mesh(surface.mesh);
    check_lengths("scale", surface.stretch);
}

void check_source(const source::Point& /*point*/) {}
void check_source(const source::Disc& disc) { require::not_negative("the disc's radius", disc.radius); }

void check_source(const source::Box& box) {
    for (const double side : {box.size.x, box.size.y, box.size.z}) require::not_negative("size", side);
}

void check_source(const source::Surface& surface) {
    check_mesh(surface.mesh);
    const auto& vertices = surface.mesh->vertices;
    const auto has_area = [&](const auto& corners) {
        return triangle_area(vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]) > 0;
    };
    require::that(std::ranges::any_of(surface.mesh->triangles, has_area), "the mesh has no area");
}

void check_schedule(const Emitter& emitter, double dt) {
    require::not_negative("rate", emitter.rate);
    require::not_negative("mass_rate", emitter.mass_rate);
    require::that(emitter.rate == 0 || emitter.mass_rate == 0, "give rate or mass_rate, not both");
    require::within("the count of particles that rate asks for in one step", emitter.rate * dt, 0, limits::particles);
    require::within("burst", double(emitter.burst), 0, limits::particles);
    require::finite("start", emitter.start);
    if (!(emitter.stop >= emitter.start)) require::fail("stop", "no earlier than start", emitter.stop);
    if (!(emitter.lifetime > 0)) require::fail("lifetime", "positive", emitter.lifetime);
}

}  // namespace

void validate(const WorldSettings& settings) {
    require::positive("dt", settings.dt);
    require::finite("gravity", settings.gravity);
    require::finite("the fall under gravity in one step", settings.gravity * square(settings.dt));
    require::not_negative("drag", settings.drag);
    require::not_negative("rest_speed", settings.rest_speed.value_or(0));
    for (int axis = 0; axis < 3; ++axis) require::zero_or_positive("periodic", settings.periodic[axis]);
    if (settings.bounds) require::of("bounds", "", [&box = *settings.bounds] { check_corners(box); });

    require::within("the count of materials", double(settings.materials.size()), 1, limits::materials);
    for (const Material& material : settings.materials) {
        require::of("material", material.name, [&] {
            check_contact_law(material.restitution, material.friction, material.rolling_friction);
            require::positive("density", material.density);
            require::within("diffuse", material.diffuse, 0, 1);
            require::not_negative("temperature", material.temperature);
            require::within("sticking", material.sticking, 0, 1);
            require::positive("molar_mass", material.molar_mass);
            require::positive("hardness", material.hardness);
            require::not_negative("finnie", material.finnie);
            require::not_negative("archard", material.archard);
        });
    }
    for (const MaterialPair& pair : settings.pairs) {
        require::of("a pair of materials", "", [&] {
            for (const MaterialId id : pair.materials) require::material(id, settings);
            check_contact_law(pair.restitution.value_or(0), pair.friction.value_or(0),
                              pair.rolling_friction.value_or(0));
        });
    }
}

void validate(const Particle& particle, const WorldSettings& settings) {
    require::finite("position", particle.position);
    require::finite("velocity", particle.velocity);
    require::finite("spin", particle.spin);
    check_radius(particle.radius, settings);
    if (particle.mass != 0) require::within("mass", particle.mass, 1 / limits::mass, limits::mass);
    require::material(particle.material, settings);
    require::that(!std::isnan(particle.expiry), "the time at which a particle expires must be a number");
}

void validate(const Motion& motion, const WorldSettings& settings) {
    require::finite("velocity", motion.velocity);
    require::finite("spin", motion.spin);
    require::finite("about", motion.about.value_or(Vec3d{}));
    require::finite("surface_velocity", motion.surface_velocity);
    require::finite("start", motion.start);
    require::zero_or_positive("ramp", motion.ramp);
    require::finite("amplitude", motion.oscillation.amplitude);
    require::finite("swing", motion.oscillation.swing);
    require::not_negative("frequency", motion.oscillation.frequency);
    require::finite("phase", motion.oscillation.phase);
    check_keyframes(motion, settings.dt);

    const Motion steady{.spin = motion.spin, .oscillation = motion.oscillation};
    require::within("the radians of spin and oscillation in one step", turn_rate(steady, 0) * settings.dt, 0,
                    limits::turn_per_step);
}

void validate(const Collider& collider, const WorldSettings& settings) {
    require::of("collider", collider.name, [&] {
        std::visit([](const auto& shape) { check_shape(shape); }, collider.shape);
        require::transform(collider.transform);
        require::material(collider.material, settings);
        require::that(collider.response <= Response::sense, "the response is not one that carom knows");
        validate(collider.motion, settings);
    });
}

void validate(const Emitter& emitter, const WorldSettings& settings) {
    require::of("emitter", emitter.name, [&] {
        std::visit([](const auto& source) { check_source(source); }, emitter.source);
        require::transform(emitter.transform);
        check_schedule(emitter, settings.dt);
        require::direction("direction", emitter.direction);
        require::that(emitter.spread <= Spread::cosine, "the spread is not one that carom knows");
        require::within("the cone's half angle in degrees", to_degrees(emitter.cone), 0, 180);
        require::not_negative("temperature", emitter.temperature);
        check_batch(emitter.particle, emitter.sizes, emitter.speed, settings);
    });
}

void validate(const Fill& fill, const WorldSettings& settings) {
    require::of("fill", "", [&] {
        if (!fill.inside || fill.box != Bounds{}) check_corners(fill.box);
        require::within("count", double(fill.count), 0, limits::particles);
        check_batch(fill.particle, fill.sizes, fill.speed, settings);
    });
}

}  // namespace carom
