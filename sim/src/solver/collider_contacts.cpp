// The narrow phase against colliders.
#include "sim/src/contact/stage_ends.hpp"
#include "sim/src/solver/collider_search.hpp"
#include "sim/src/solver/phases.hpp"

namespace carom::engine {
namespace {

/// Whether a point is on an edge that a ball does not touch, and that hardly rises above a nearer face. The faces that
/// lead up to it have been dropped as seams, so its constraint would be a step in a smooth chute.
bool is_low_edge(const TaggedNearest& point, const Manifold& near, double radius) {
    if (point.curvature <= 0 || point.distance <= (1 + tolerance::slop) * radius) return false;
    return std::ranges::any_of(near.begin(), &point, [&](const TaggedNearest& face) {
        const double height = face.distance - point.distance * dot(point.normal, face.normal);
        const double ahead = point.distance * length(cross(point.normal, face.normal));
        return face.curvature <= 0 && height < tuning::low_edge_slope * ahead;
    });
}

void list_contacts(const SolverContext& context, const SolverBodies& bodies, std::uint32_t body, std::uint32_t sphere,
                   double radius, const Manifold& near) {
    for (const TaggedNearest& surface : near) {
        // A joint that is in another island is too far off to be touched.
        const std::uint32_t joint = context.stage.surfaces[surface.tag.collider].joint;
        if (!is_low_edge(surface, near, radius) &&
            (joint == no_index || bodies.joints[joint].island == bodies.island_of[body]))
            context.scratch().collider_contacts.push_back({body, sphere, surface});
    }
}

/// Lists the contacts of a clump's spheres. Returns each collider's nearest point, at the distance that it would have
/// from a ball of the clump's radius whose gap is as many radii.
Manifold list_clump_contacts(const SolverContext& context, const SolverBodies& bodies, std::uint32_t body) {
    const Stage& stage = context.stage;
    const double whole = bodies.states[body].radius;
    std::vector<TaggedNearest> all;
    for (std::uint32_t sphere = 0; sphere < bodies.spheres.count_of(body); ++sphere) {
        const BodyState& state = bodies.spheres.states[bodies.spheres.first[body] + sphere];
        const Manifold near =
            find_manifold(stage, state.position, 0, ColliderSearch::of(stage, state).range,
                          Margins(stage, {.radius = state.radius}, state.position).slack, bodies.infos[body].mask);
        list_contacts(context, bodies, body, sphere, state.radius, near);
        for (TaggedNearest surface : near) {
            surface.distance *= whole / state.radius;
            const auto known = std::ranges::find(all, surface.tag.collider,
                                                 [](const TaggedNearest& other) { return other.tag.collider; });
            if (known == all.end()) {
                all.push_back(surface);
            } else if (surface.before(*known)) {
                *known = surface;
            }
        }
    }
    Manifold nearest;
    for (const TaggedNearest& surface : all) nearest.insert(surface);
    return nearest;
}

}  // namespace

void find_collider_contacts(const SolverContext& context, SolverBodies& bodies, const SolverTile& tile,
                            double* sweep_radii) {
    const Stage& stage = context.stage;
    const ParticlesView& particles = context.particles;
    SolverScratch& scratch = context.scratch();
    QueryBatch& batch = scratch.batch;
    std::array<Mask, SolverTile::size> masks;
    std::array<ColliderSearch, SolverTile::size> searches;
    const std::span balls = batch.reset(tile.end - tile.first);
    for (std::uint32_t index = 0; index < balls.size(); ++index) {
        const BodyState& state = bodies.states[tile.first + index];
        const BodyInfo& info = bodies.infos[tile.first + index];
        searches[index] = ColliderSearch::of(stage, state);
        balls[index] = ball_around(stage, state.position, searches[index].range);
        masks[index] = info.mask;
        context.cache.prefetch_range(info.contacts.first);
        prefetch(&context.partners[info.contacts.first]);
    }
    batch.find_near(stage, masks);

    bodies.for_each(tile, [&](std::uint32_t body, std::uint32_t slot) {
        prefetch(&particles.supports[batch.is_alone(body - tile.first) ? 0 : slot]);
    });
    scratch.collider_contacts.clear();
    bodies.for_each(tile, [&](std::uint32_t body, std::uint32_t slot) {
        const std::uint32_t index = body - tile.first;
        const BodyState& state = bodies.states[body];
        const Margins margins(stage, {.radius = state.radius}, state.position);
        const bool is_clump = particles.is_clump(slot), is_alone = batch.is_alone(index);
        auto [nearest, seen, travel] = searches[index];
        if (!is_alone || (particles.status[slot] & status::supported) != 0) {
            bodies.flags[body].near_collider = true;
            const Manifold near = is_clump && !is_alone ? list_clump_contacts(context, bodies, body)
                                                        : batch.near(stage, index, margins.slack, masks[index]);
            end_lost_supports(stage, particles.ball_at(slot), state.position, near, particles.supports[slot],
                              context.events());
            if (!is_clump) list_contacts(context, bodies, body, 0, state.radius, near);
            if (near.count > 0) nearest = near.items[0].distance;
        }
        if (is_clump) {
            const double room = clamp(nearest, 0.0, state.radius);
            sweep_radii[slot] = max(room - tolerance::drift * state.radius, room / 2);
        } else {
            sweep_radii[slot] = margins.sweep_radius(nearest, max(tuning::collider_sink * state.radius, margins.slack));
        }
        if (!batch.is_near_absorber(index) && (!is_clump || is_alone))
            bodies.outcomes[body].clearance =
                float(min(nearest - travel, seen) - (is_clump ? state.radius : sweep_radii[slot]) - margins.touch);
    });
    if (stage.joints.empty()) return;
    std::ranges::stable_partition(scratch.collider_contacts, [&](const NearCollider& contact) {
        return stage.surfaces[contact.nearest.tag.collider].joint != no_index;
    });
}

}  // namespace carom::engine
