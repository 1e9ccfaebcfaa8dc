#include "carom/check/working.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "carom/check/wording.hpp"
#include "collision/src/queries.hpp"
#include "sim/src/colliders/shapes.hpp"

namespace carom {
namespace {

/// Sets out what a kernel works with, for a centre that moves as p + t v, with t in seconds.
struct Scribe {
    Vec3d p, v;
    double radius = 0;
    int digits = 6;
    Vec3d contact_normal{};  ///< Of the touch, or of the nearest point if there is none.
    std::int32_t feature = no_feature;
    std::int32_t logged_feature = no_feature;  ///< Logs number a region's triangles as the whole mesh does.
    std::vector<Working::Section> sections{};

    [[nodiscard]] std::string number(double value) const { return fmt::format("{:.{}g}", value + 0.0, digits); }
    void begin(std::string title) { sections.push_back({std::move(title)}); }
    void line(std::string name, std::string value) {
        sections.back().lines.push_back({std::move(name), std::move(value)});
    }
    void line(std::string name, double value, const char* unit) { line(std::move(name), number(value) + unit); }
    void line(std::string name, const Vec3d& value, const char* unit) {
        line(std::move(name), words_for(without_dust(value), digits) + unit);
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

    /// The side of a two-sided face that looks at the ball.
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

    void operator()(const Bowl& bowl) {
        begin("Hollow sphere: a t² + 2 b t + c = 0");
        line("centre", bowl.centre, " m");
        quadratic(p - bowl.centre, v, bowl.radius - radius);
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

    void operator()(const Facet& facet) {
        begin(feature == no_feature ? "Triangle" : fmt::format("Triangle {}", logged_feature));
        const auto& [a, b, c] = facet.corners;
        if (facet.normal == Vec3d{}) return line("area", "none, so its edges decide");
        const std::optional<Vec3d> centre = plane_time(facing(a, facet.normal));
        line(centre ? "barycentric weights" : "weights at p", barycentric(centre.value_or(p), a, b, c), "");
        if (centre) inside_test(facet.covers(*centre), "edges");
    }

    void operator()(const Strip& strip) {
        begin("Wall: a x + b z + c = 0");
        const Vec3d across = strip.across();
        line("a, b, c", Vec3d{across.x, across.z, -dot(across, strip.from)}, "");
        const std::optional<Vec3d> centre = plane_time(facing(strip.from, normalized(across)));
        if (!centre) return;
        line("share of its length", share_along(*centre, strip.from, strip.along), "");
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
void describe_primitive(const BodyView& body, Scribe& scribe) {
    if (!body.facets.empty()) {
        const auto tag = std::ranges::find(body.facet_tags, scribe.feature, &Tag::feature);
        return scribe(body.facets[tag - body.facet_tags.begin()]);
    }
    if (!body.solids.empty()) return body.visit_solid(0, [&](const auto& primitive, const Tag&) { scribe(primitive); });
    if (!body.bowls.empty()) return scribe(body.bowls.front().shape);
    const auto agreement = [&](const Tagged<Plane>& plane) { return dot(plane.shape.normal, scribe.contact_normal); };
    scribe(std::ranges::max_element(body.planes, {}, agreement)->shape);
}

bool has_surface(const Moment& moment, ColliderId id) {
    return id < moment.poses.size() && moment.enabled[id] &&
           !std::holds_alternative<shape::Group>(moment.scenery->colliders[id].shape);
}

template <typename Meeting>
std::optional<Party> other_in(const Meeting& meeting, ParticleId id) {
    if (meeting.particle == id)
        return Party{meeting.pair ? Party::Kind::particle : Party::Kind::collider, meeting.other};
    if (meeting.pair && meeting.other == id) return Party{Party::Kind::particle, meeting.particle};
    return std::nullopt;
}

std::string verdict_on(const Working& working, const Moment& moment, ParticleId id, double leg_end, double gap,
                       int digits) {
    const auto bears = [&](const Contact& contact) { return other_in(contact, id) == working.other; };
    if (std::ranges::any_of(moment.contacts, bears)) return "In lasting contact.";
    if (!working.touch) return fmt::format("Miss. The gap is {:.{}g} m.", gap, digits);
    if (*working.touch <= leg_end + 1e-4 * moment.scenery->settings.dt) {
        return fmt::format("Hit at {:.{}g} s.", *working.touch, std::max(digits, 9));
    }
    return fmt::format("No hit on this leg. Going straight on, it would touch at {:.{}g} s.", *working.touch, digits);
}

}  // namespace

Vec3d without_dust(Vec3d vector) {
    const double dust = 1e-13 * max_norm(vector);
    for (int axis = 0; axis < 3; ++axis) {
        if (abs(vector[axis]) <= dust) vector[axis] = 0;
    }
    return vector;
}

struct Examiner::Assembled {
    engine::Part part;
    bool senses;
    Body body;
};

struct Examiner::Trial {
    Scribe scribe;
    BodyView body;
    bool moves = false;
    double time = infinity;  ///< From the start of the leg.
    double gap = infinity;   ///< At the moment.
};

// As in the solver, a collider that moves is held still, and the particle's path is taken relative to it.
Examiner::Trial Examiner::try_collider(const Moment& moment, const Leg& leg, double radius, ColliderId id) {
    const Collider& collider = moment.scenery->colliders[id];
    const Transformd before = moment.hierarchy->pose(id, leg.from.time),
                     after = moment.hierarchy->pose(id, leg.to.time);
    const engine::Part part{id, collider.shape, after};
    const bool senses = collider.response == Response::sense;
    std::shared_ptr<const Assembled>& kept = assembled_[id];
    if (!kept || kept->part != part || kept->senses != senses) {
        kept = std::make_shared<Assembled>(Assembled{part, senses, engine::assemble({&part, 1}, senses, Workers(1))});
    }

    Trial trial{{leg.from.point, leg.velocity, senses ? 0 : radius, digits_}, kept->body.view(), before != after};
    Scribe& scribe = trial.scribe;
    if (trial.moves) {
        scribe.p = apply(after, apply(inverse(before), leg.from.point));
        scribe.v = (leg.to.point - scribe.p) / (leg.to.time - leg.from.time);
    }

    const auto any = [](std::uint32_t) { return true; };
    TaggedNearest nearest;
    find_nearest(trial.body, scribe.p + scribe.v * (moment.time - leg.from.time), any, nearest);
    trial.gap = nearest.distance - scribe.radius;

    // Far enough to pass all of a finite collider, and to meet an endless one at any but a grazing angle.
    const double reach = kept->body.reach() + max_norm(scribe.p) + radius;
    const double horizon = (trial.body.facets.empty() ? 1e4 : 4) * reach / length(scribe.v);
    TaggedHit hit;
    if (std::isfinite(horizon))
        hit = sweep(trial.body, {scribe.p, scribe.v * horizon, max(scribe.radius, 2e-12 * reach), 1e-14 * reach}, any);
    if (hit.found()) trial.time = hit.share * horizon;
    scribe.contact_normal = hit.found() ? hit.normal : nearest.normal;
    scribe.feature = hit.found() ? hit.tag.feature : nearest.tag.feature;
    const auto* surface = std::get_if<shape::Surface>(&collider.shape);
    const bool renumbered = surface != nullptr && scribe.feature != no_feature;
    scribe.logged_feature =
        renumbered ? std::int32_t(surface->mesh->number_of(std::size_t(scribe.feature))) : scribe.feature;
    return trial;
}

Party Examiner::likeliest_other(const Moment& moment, const Particle& particle, const Leg& leg) {
    if (moment.stride) {
        for (const Event& event : moment.stride->events) {
            const bool ahead = event.time >= moment.time && event.kind != EventKind::leave;
            if (const auto other = other_in(event, particle.id); other && ahead) return *other;
        }
    }
    for (const Contact& contact : moment.contacts) {
        if (const auto other = other_in(contact, particle.id)) return *other;
    }

    Party best;
    std::pair least{infinity, infinity};
    for (ColliderId id = 0; id < moment.poses.size(); ++id) {
        if (!has_surface(moment, id) || (moment.scenery->colliders[id].mask & particle.mask) == 0) continue;
        const Trial trial = try_collider(moment, leg, particle.radius, id);
        if (std::pair{trial.time, trial.gap} < least)
            least = {trial.time, trial.gap}, best = {Party::Kind::collider, id};
    }
    return best;
}

Working Examiner::work_out(const Moment& moment, ParticleId particle, Party other) {
    const Particle* ball = find_particle(moment.particles, particle);
    const std::optional<Leg> leg = moment.leg_of(particle);
    if (!leg) throw Error(fmt::format("there is no particle {} at {:g} s", particle, moment.time));

    Working working{.other = other != Party{} ? other : likeliest_other(moment, *ball, *leg)};
    const ColliderId id = working.other.id;
    const std::optional<Leg> its_leg = working.other.kind == Party::Kind::particle ? moment.leg_of(id) : std::nullopt;
    if (its_leg) {
        const double start = max(leg->from.time, its_leg->from.time);
        const double reach = ball->radius + find_particle(moment.particles, id)->radius;
        const Vec3d apart =
            shortest_image(leg->at(moment.time) - its_leg->at(moment.time), moment.scenery->settings.periodic);
        Scribe scribe{{}, leg->velocity - its_leg->velocity, ball->radius, digits_};
        scribe.p = apart - scribe.v * (moment.time - start);
        scribe.path("Path p + t v, relative to the other", start);
        scribe.begin("Pair: a t² + 2 b t + c = 0");
        scribe.quadratic(scribe.p, scribe.v, reach);
        if (const double time = entry_time(scribe.p, scribe.v, reach); time < infinity) working.touch = start + time;
        working.sections = std::move(scribe.sections);
        working.verdict =
            verdict_on(working, moment, particle, min(leg->to.time, its_leg->to.time), length(apart) - reach, digits_);
    } else if (working.other.kind == Party::Kind::collider && has_surface(moment, id)) {
        Trial trial = try_collider(moment, *leg, ball->radius, id);
        trial.scribe.path(trial.moves ? "Path p + t v, relative to the collider" : "Path p + t v", leg->from.time);
        describe_primitive(trial.body, trial.scribe);
        if (trial.time < infinity) working.touch = leg->from.time + trial.time;
        working.sections = std::move(trial.scribe.sections);
        working.verdict = verdict_on(working, moment, particle, leg->to.time, trial.gap, digits_);
    } else {
        working.verdict =
            working.other == Party{} ? "There is nothing for it to hit." : "That has no surface at this time.";
    }
    return working;
}

}  // namespace carom
