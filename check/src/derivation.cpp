#include "carom/check/derivation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "carom/check/wording.hpp"
#include "collision/src/queries.hpp"
#include "sim/src/colliders/shapes.hpp"

namespace carom {
namespace {

/// Writes down the terms of a collision test, for a ball whose centre moves as p + t v, with t in seconds.
struct DerivationWriter {
    Vec3d p, v;
    double radius = 0;
    int digits = 6;
    Vec3d contact_normal{};  ///< The normal at the impact or, if there is none, at the nearest point.
    std::int32_t feature = no_feature;
    std::int32_t logged_feature = no_feature;  ///< Logs number a region's triangles as the whole mesh does.
    std::vector<Derivation::Section> sections{};

    [[nodiscard]] std::string number(double value) const { return fmt::format("{:.{}g}", value + 0.0, digits); }
    void begin(std::string title) { sections.push_back({std::move(title)}); }
    void line(std::string name, std::string value) {
        sections.back().lines.push_back({std::move(name), std::move(value)});
    }
    void line(std::string name, double value, const char* unit) { line(std::move(name), number(value) + unit); }
    void line(std::string name, const Vec3d& value, const char* unit) {
        line(std::move(name), words_for(without_rounding_noise(value), digits) + unit);
    }

    void path(const char* title, double start) {
        begin(title);
        line("t counts from", start, " s");
        line("p", p, " m");
        line("v", v, " m/s");
    }

    void quadratic(const Vec3d& offset, const Vec3d& velocity, double reach) {
        const auto [a, b, c, discriminant] = distance_equation(offset, velocity, reach);
        line("distance at a touch", reach, " m");
        line("a", a, " m²/s²");
        line("b", b, " m²/s");
        line("c", c, " m²");
        line("discriminant b² − a c", discriminant, "");
        if (!(discriminant > 0)) return line("roots", "none");
        const double far = b < 0 ? sqrt(discriminant) - b : -sqrt(discriminant) - b;
        line("roots", fmt::format("{} s, {} s", number(min(c / far, far / a)), number(max(c / far, far / a))));
    }

    /// Returns where the centre is when the ball meets the plane, if it ever does.
    std::optional<Vec3d> plane_time(const Plane& plane) {
        const double distance = signed_distance(plane, p), closing = -dot(plane.normal, v);
        line("normal", plane.normal, "");
        line("signed distance", distance, " m");
        line("gap, less the radius", distance - radius, " m");
        line("closing speed", closing, " m/s");
        if (!(closing > 0)) {
            line("plane time", "never");
            return std::nullopt;
        }
        const double time = max(distance - radius, 0.0) / closing;
        line("plane time", time, " s");
        return p + v * time;
    }

    /// The plane of a two-sided face, with its normal turned toward the ball.
    [[nodiscard]] Plane facing(const Vec3d& origin, const Vec3d& normal) const {
        const Vec3d side = dot(normal, p - origin) >= 0 ? normal : -normal;
        return {side, dot(side, origin)};
    }

    void inside_test(bool passed, const char* rim) {
        line("over the face", passed ? "yes" : fmt::format("no, so its {} decide", rim));
    }

    void operator()(const Plane& plane) {
        begin("Plane: t = gap / closing speed");
        plane_time(plane);
    }

    void operator()(const HollowSphere& hollow_sphere) {
        begin("Hollow sphere: a t² + 2 b t + c = 0");
        line("centre", hollow_sphere.centre, " m");
        quadratic(p - hollow_sphere.centre, v, hollow_sphere.radius - radius);
    }

    void operator()(const Capsule& capsule) {
        const Edge& core = capsule.core;
        const bool is_sphere = core.along == Vec3d{};
        const double slant = is_sphere ? 1 : dot(contact_normal, normalized(core.along));
        if (abs(slant) < 1e-6) {
            const Vec3d axis = normalized(core.along);
            begin("Capsule's side: a t² + 2 b t + c = 0");
            line("axis", axis, "");
            return quadratic(reject(p - core.origin, axis), reject(v, axis), capsule.radius + radius);
        }
        const Vec3d centre = slant > 0 ? core.origin + core.along : core.origin;
        begin(is_sphere ? "Sphere: a t² + 2 b t + c = 0" : "Capsule's end: a t² + 2 b t + c = 0");
        line("centre", centre, " m");
        quadratic(p - centre, v, capsule.radius + radius);
    }

    void operator()(const Triangle& triangle) {
        begin(feature == no_feature ? "Triangle" : fmt::format("Triangle {}", logged_feature));
        const auto& [a, b, c] = triangle.corners;
        if (triangle.normal == Vec3d{}) return line("area", "none, so its edges decide");
        const std::optional<Vec3d> centre = plane_time(facing(a, triangle.normal));
        line(centre ? "barycentric weights" : "weights at p", barycentric(centre.value_or(p), a, b, c), "");
        if (centre) inside_test(triangle.covers(*centre), "edges");
    }

    void operator()(const Strip& strip) {
        begin("Wall: a x + b z + c = 0");
        const Vec3d across = strip.across();
        line("a, b, c", Vec3d{across.x, across.z, -dot(across, strip.from)}, "");
        const std::optional<Vec3d> centre = plane_time(facing(strip.from, normalized(across)));
        if (!centre) return;
        line("share of its length", fraction_along(*centre, strip.from, strip.along), "");
        inside_test(strip.covers(*centre), "ends");
    }

    void operator()(const Polytope& polytope) {
        const Plane& face = *std::ranges::max_element(
            polytope.planes, {}, [&](const Plane& plane) { return dot(plane.normal, contact_normal); });
        begin(fmt::format("The deciding face, of {}", polytope.planes.size()));
        if (const std::optional<Vec3d> centre = plane_time(face)) inside_test(polytope.covers(face, *centre), "edges");
    }
};

/// Describes the one primitive of a collider's body that has the feature and the normal.
void describe_primitive(const CompoundView& body, DerivationWriter& writer) {
    if (!body.triangles.empty()) {
        const auto tag = std::ranges::find(body.triangle_tags, writer.feature, &Tag::feature);
        return writer(body.triangles[tag - body.triangle_tags.begin()]);
    }
    if (!body.solids.empty()) return body.visit_solid(0, [&](const auto& primitive, const Tag&) { writer(primitive); });
    if (!body.hollow_spheres.empty()) return writer(body.hollow_spheres.front().shape);
    const auto agreement = [&](const Tagged<Plane>& plane) { return dot(plane.shape.normal, writer.contact_normal); };
    writer(std::ranges::max_element(body.planes, {}, agreement)->shape);
}

bool has_surface(const Instant& instant, ColliderId id) {
    return id < instant.poses.size() && instant.enabled[id] &&
           !std::holds_alternative<shape::Group>(instant.scenery->colliders[id].shape);
}

template <typename EventOrContact>
std::optional<Participant> other_in(const EventOrContact& contact, ParticleId id) {
    if (contact.particle == id)
        return Participant{contact.pair ? Participant::Kind::particle : Participant::Kind::collider, contact.other};
    if (contact.pair && contact.other == id) return Participant{Participant::Kind::particle, contact.particle};
    return std::nullopt;
}

bool in_lasting_contact(const Instant& instant, ParticleId id, const Participant& other) {
    return std::ranges::any_of(instant.contacts,
                               [&](const Contact& contact) { return other_in(contact, id) == other; });
}

/// Why straight paths do not give the time at which these two touch, if that is so.
std::optional<std::string_view> why_no_formula(const Instant& instant, const Particle& particle,
                                               const Participant& other) {
    const Particle* second =
        other.kind == Participant::Kind::particle ? find_particle(instant.particles, other.id) : nullptr;
    const bool is_surface = other.kind == Participant::Kind::collider && has_surface(instant, other.id);
    if (second == nullptr && !is_surface) return std::nullopt;
    if (particle.clump || (second != nullptr && second->clump)) return "a clump's spheres follow curves as it turns";
    if (is_surface && instant.hierarchy->joint_of(other.id))
        return "a joint moves the collider as the particles push it";
    return std::nullopt;
}

/// Stands in for a derivation: the next contact of the two in this step, as the solver found it.
Derivation contact_as_found(const Instant& instant, ParticleId id, const Participant& other, std::string_view why,
                            int digits) {
    Derivation derivation{.other = other, .verdict = "No hit in the rest of this step."};
    const std::span events = instant.paths ? std::span(instant.paths->events) : std::span<const Event>();
    const auto next = std::ranges::find_if(events, [&](const Event& event) {
        return event.time >= instant.time && event.kind != EventKind::leave && other_in(event, id) == other;
    });
    if (next != events.end()) {
        DerivationWriter writer{.p = {}, .v = {}, .digits = digits};
        writer.begin("The contact, as the solver found it");
        writer.line("point", next->point, " m");
        writer.line("normal", next->particle == id ? next->normal : -next->normal, "");
        writer.line("closing speed", next->speed, " m/s");
        derivation.sections = std::move(writer.sections);
        derivation.touch = next->time;
        derivation.verdict = fmt::format("Hit at {:.{}g} s.", next->time, std::max(digits, 9));
    } else if (in_lasting_contact(instant, id, other)) {
        derivation.verdict = "In lasting contact.";
    } else if (!instant.paths) {
        derivation.verdict = "No step leads up to this instant.";
    }
    derivation.verdict += fmt::format(" There is no formula to show, since {}.", why);
    return derivation;
}

std::string verdict_on(const Derivation& derivation, const Instant& instant, ParticleId id, double segment_end,
                       double gap, int digits) {
    if (in_lasting_contact(instant, id, derivation.other)) return "In lasting contact.";
    if (!derivation.touch) return fmt::format("Miss. The gap is {:.{}g} m.", gap, digits);
    if (*derivation.touch <= segment_end + 1e-4 * instant.scenery->settings.dt) {
        return fmt::format("Hit at {:.{}g} s.", *derivation.touch, std::max(digits, 9));
    }
    return fmt::format("No hit on this segment. Going straight on, it would touch at {:.{}g} s.", *derivation.touch,
                       digits);
}

}  // namespace

Vec3d without_rounding_noise(Vec3d vector) {
    const double noise = 1e-13 * max_norm(vector);
    for (int axis = 0; axis < 3; ++axis) {
        if (abs(vector[axis]) <= noise) vector[axis] = 0;
    }
    return vector;
}

struct ContactExplainer::Assembled {
    engine::CompoundPart part;
    bool senses;
    Compound body;
};

struct ContactExplainer::ColliderTest {
    DerivationWriter writer;
    CompoundView body;
    bool moves = false;
    double time = infinity;  ///< From the start of the segment.
    double gap = infinity;   ///< At the instant.
};

// As in the solver, a collider that moves is held still, and the particle's path is taken relative to it.
ContactExplainer::ColliderTest ContactExplainer::test_collider(const Instant& instant, const PathSegment& segment,
                                                               double radius, ColliderId id) {
    const Collider& collider = instant.scenery->colliders[id];
    const Transformd before = instant.hierarchy->pose(id, segment.from.time),
                     after = instant.hierarchy->pose(id, segment.to.time);
    const engine::CompoundPart part{id, collider.shape, after};
    const bool senses = collider.response == Response::sense;
    std::shared_ptr<const Assembled>& kept = assembled_[id];
    if (!kept || kept->part != part || kept->senses != senses) {
        kept = std::make_shared<Assembled>(
            Assembled{part, senses, engine::build_compound({&part, 1}, senses, Workers(1))});
    }

    ColliderTest test{
        {segment.from.point, segment.velocity, senses ? 0 : radius, digits_}, kept->body.view(), before != after};
    DerivationWriter& writer = test.writer;
    if (test.moves) {
        writer.p = apply(after, apply(inverse(before), segment.from.point));
        writer.v = (segment.to.point - writer.p) / (segment.to.time - segment.from.time);
    }

    const auto any = [](std::uint32_t) { return true; };
    TaggedNearest nearest;
    find_nearest(test.body, writer.p + writer.v * (instant.time - segment.from.time), any, nearest);
    test.gap = nearest.distance - writer.radius;

    // Far enough to pass all of a finite collider, and to meet an endless one at any but a grazing angle.
    const double reach = kept->body.extent() + max_norm(writer.p) + radius;
    const double horizon = (test.body.triangles.empty() ? 1e4 : 4) * reach / length(writer.v);
    TaggedHit hit;
    if (std::isfinite(horizon))
        hit = sweep(test.body, {writer.p, writer.v * horizon, max(writer.radius, 2e-12 * reach), 1e-14 * reach}, any);
    if (hit.found()) test.time = hit.fraction * horizon;
    writer.contact_normal = hit.found() ? hit.normal : nearest.normal;
    writer.feature = hit.found() ? hit.tag.feature : nearest.tag.feature;
    const auto* surface = std::get_if<shape::Surface>(&collider.shape);
    const bool renumbered = surface != nullptr && writer.feature != no_feature;
    writer.logged_feature =
        renumbered ? std::int32_t(surface->mesh->number_of(std::size_t(writer.feature))) : writer.feature;
    return test;
}

Participant ContactExplainer::likeliest_other(const Instant& instant, const Particle& particle,
                                              const PathSegment& segment) {
    if (instant.paths) {
        for (const Event& event : instant.paths->events) {
            const bool ahead = event.time >= instant.time && event.kind != EventKind::leave;
            if (const auto other = other_in(event, particle.id); other && ahead) return *other;
        }
    }
    for (const Contact& contact : instant.contacts) {
        if (const auto other = other_in(contact, particle.id)) return *other;
    }

    Participant best;
    std::pair least{infinity, infinity};
    for (ColliderId id = 0; id < instant.poses.size(); ++id) {
        if (!has_surface(instant, id) || (instant.scenery->colliders[id].mask & particle.mask) == 0) continue;
        const ColliderTest test = test_collider(instant, segment, particle.radius, id);
        if (std::pair{test.time, test.gap} < least)
            least = {test.time, test.gap}, best = {Participant::Kind::collider, id};
    }
    return best;
}

Derivation ContactExplainer::derive(const Instant& instant, ParticleId particle, Participant other) {
    const Particle* ball = find_particle(instant.particles, particle);
    const std::optional<PathSegment> segment = instant.segment_of(particle);
    if (!segment) throw Error(fmt::format("there is no particle {} at {:g} s", particle, instant.time));

    Derivation derivation{.other = other != Participant{} ? other : likeliest_other(instant, *ball, *segment)};
    if (const auto why = why_no_formula(instant, *ball, derivation.other))
        return contact_as_found(instant, particle, derivation.other, *why, digits_);
    const ColliderId id = derivation.other.id;
    const std::optional<PathSegment> its_segment =
        derivation.other.kind == Participant::Kind::particle ? instant.segment_of(id) : std::nullopt;
    if (its_segment) {
        const double start = max(segment->from.time, its_segment->from.time);
        const double reach = ball->radius + find_particle(instant.particles, id)->radius;
        const Vec3d apart = shortest_image(segment->at(instant.time) - its_segment->at(instant.time),
                                           instant.scenery->settings.periodic);
        DerivationWriter writer{{}, segment->velocity - its_segment->velocity, ball->radius, digits_};
        writer.p = apart - writer.v * (instant.time - start);
        writer.path("Path p + t v, relative to the other", start);
        writer.begin("Pair: a t² + 2 b t + c = 0");
        writer.quadratic(writer.p, writer.v, reach);
        if (const double time = entry_time(writer.p, writer.v, reach); time < infinity) derivation.touch = start + time;
        derivation.sections = std::move(writer.sections);
        derivation.verdict = verdict_on(derivation, instant, particle, min(segment->to.time, its_segment->to.time),
                                        length(apart) - reach, digits_);
    } else if (derivation.other.kind == Participant::Kind::collider && has_surface(instant, id)) {
        ColliderTest test = test_collider(instant, *segment, ball->radius, id);
        test.writer.path(test.moves ? "Path p + t v, relative to the collider" : "Path p + t v", segment->from.time);
        describe_primitive(test.body, test.writer);
        if (test.time < infinity) derivation.touch = segment->from.time + test.time;
        derivation.sections = std::move(test.writer.sections);
        derivation.verdict = verdict_on(derivation, instant, particle, segment->to.time, test.gap, digits_);
    } else {
        derivation.verdict =
            derivation.other == Participant{} ? "There is nothing for it to hit." : "That has no surface at this time.";
    }
    return derivation;
}

}  // namespace carom
