// In a world with clumps, a contact is between two spheres, and each sphere hangs on its body by an arm. A ball is a
// body of one sphere with no arm.
#include "sim/src/solver/pairs.hpp"
#include "sim/src/solver/phases.hpp"

namespace carom::engine {
namespace {

void load_rotation(const ParticlesView& particles, SolverBodies& bodies, std::uint32_t body, std::uint32_t slot) {
    const double radius = bodies.states[body].radius;
    Mat3d response = Mat3d{} * spin_response_of(radius);
    if (particles.is_clump(slot)) {
        const ClumpShape& shape = particles.shape_at(slot);
        const Mat3d axes = to_matrix(particles.clumps[slot].orientation);
        response = axes * shape.inverse_inertia * transpose(axes) * square(shape.extent);
        // Rolling friction takes one number for all axes. This one is over half of the greatest, so it converges.
        const auto& [x, y, z] = response.columns;
        bodies.moving[body].response = float(sqrt((length_squared(x) + length_squared(y) + length_squared(z)) / 3));
    }
    bodies.rotations[body] = {cast<float>(Vec3d{response(0, 0), response(1, 1), response(2, 2)}),
                              particles.is_clump(slot) ? float(1 / radius) : 0,
                              cast<float>(Vec3d{response(1, 2), response(0, 2), response(0, 1)}),
                              {},
                              float(radius),
                              {}};
}

void load_spheres(const SolverContext& context, const SearchMargins& margins, SolverBodies& bodies, std::uint32_t body,
                  std::uint32_t slot) {
    const ParticlesView& particles = context.particles;
    const BodyState& state = bodies.states[body];
    const ClumpSphere ball{{}, state.radius};
    std::span<const ClumpSphere> own(&ball, 1);
    double scale = 1;
    Mat3d axes;
    if (particles.is_clump(slot)) {
        own = particles.shape_at(slot).spheres, scale = particles.clumps[slot].scale;
        axes = to_matrix(particles.clumps[slot].orientation) * scale;
    }
    const Vec3d spin = particles.spin_at(slot);
    for (std::uint32_t index = bodies.first_sphere[body]; const ClumpSphere& sphere : own) {
        const Vec3d offset = axes * sphere.centre;
        const double radius = sphere.radius * scale;
        const Vec3d half = (state.velocity + cross(spin, offset)) * (context.stage.duration / 2);
        // Within a stage, a push or a turn takes a sphere of a clump further than it would take a ball.
        const double far =
            particles.is_clump(slot) ? tuning::clump_watch_ratio * margins.far(radius) : margins.far(radius);
        const float reach = bodies.grid.near_origin({state.position + offset, radius + margins.near(radius)}).radius;
        bodies.spheres[index++] = {cast<float>(offset), reach, cast<float>(offset + half),
                                   float(radius + far + length(half)), radius};
    }
}

/// Whether the spaces overlap in which two spheres are searched for. `apart` leads from the second body to the first.
bool are_watched(const SolverSphere& a, const SolverSphere& b, const Vec3f& apart) {
    return length_squared(apart + a.swept_offset - b.swept_offset) <= square(a.swept_radius + b.swept_radius);
}

Vec3f offset_between(const Stage& stage, const SolverBodies& bodies, std::uint32_t a, std::uint32_t b) {
    const Vec3d offset = bodies.states[a].position - bodies.states[b].position;
    return cast<float>(stage.wraps() ? stage.nearest_image(offset) : offset);
}

/// Lists those of a body's spheres that may meet any of another's, which is `apart` from it.
void list_facing(const SolverBodies& bodies, std::uint32_t body, std::uint32_t other, const Vec3f& apart,
                 std::vector<std::uint32_t>& facing) {
    facing.clear();
    const float reach = bodies.sphere_reach[other];
    for (std::uint32_t sphere = bodies.first_sphere[body]; sphere < bodies.first_sphere[body + 1]; ++sphere) {
        const SolverSphere& own = bodies.spheres[sphere];
        if (length_squared(apart + own.swept_offset) <= square(own.swept_radius + reach)) facing.push_back(sphere);
    }
}

/// From a body's centre at the start of the stage to one of its spheres at the end.
Vec3f end_of(const SolverBodies& bodies, std::uint32_t body, const SolverSphere& sphere) {
    return bodies.histories[body].travel + rotate(bodies.rotations[body].turned, sphere.offset);
}

/// How far a sphere has ended outside the space in which it was searched for.
double excess_of(const SolverBodies& bodies, std::uint32_t body, const SolverSphere& sphere) {
    return length(end_of(bodies, body, sphere) - sphere.swept_offset) + sphere.radius - sphere.swept_radius;
}

}  // namespace

void load_clumps(const SolverContext& context, SolverBodies& bodies, std::span<SolverTile> tiles) {
    const ParticlesView& particles = context.particles;
    bodies.rotations.reset(bodies.moving.size());
    bodies.sphere_reach.reset(bodies.size);
    const SearchMargins margins = context.statistics.search_margins(context.stage);
    bodies.first_sphere.reset(bodies.size + 1);
    bodies.first_sphere[0] = 0;
    for (std::uint32_t body = 0; body < bodies.size; ++body) {
        const std::uint32_t slot = bodies.infos[body].slot;
        bodies.first_sphere[body + 1] =
            bodies.first_sphere[body] + (slot == no_index ? 0 : particles.sphere_count(slot));
    }
    bodies.spheres.reset(bodies.first_sphere[bodies.size]);
    context.workers.for_each(tiles.size(), [&](std::size_t tile) {
        std::fill(&bodies.rotations[tiles[tile].first], &bodies.rotations[tiles[tile].end], BodyRotation{});
        bodies.for_each(tiles[tile], [&](std::uint32_t body, std::uint32_t slot) {
            load_rotation(particles, bodies, body, slot);
            load_spheres(context, margins, bodies, body, slot);
            float reach = 0;
            for (const SolverSphere& sphere : bodies.spheres_of(body))
                reach = max(reach, length(sphere.swept_offset) + sphere.swept_radius);
            bodies.sphere_reach[body] = reach;
        });
    });
}

void find_sphere_pairs(const SolverContext& context, const SolverBodies& bodies, SolverTile& tile) {
    SolverScratch& scratch = context.scratch();
    BodyPairs &found = scratch.candidates, &spheres = tile.watched_spheres;
    found.size = spheres.size = 0;
    for (const BodyPairs* pairs : {&tile.near, &tile.watched}) {
        for (std::uint32_t pair = 0; pair < pairs->size; ++pair) {
            const std::uint32_t a = body_at(pairs->a[pair]), b = body_at(pairs->b[pair]);
            const Vec3f apart = offset_between(context.stage, bodies, a, b);
            list_facing(bodies, a, b, apart, scratch.facing[0]);
            if (scratch.facing[0].empty()) continue;
            list_facing(bodies, b, a, -apart, scratch.facing[1]);
            for (const std::uint32_t one : scratch.facing[0]) {
                found.make_room(scratch.facing[1].size());
                spheres.make_room(scratch.facing[1].size());
                for (const std::uint32_t two : scratch.facing[1]) {
                    found.a[found.size] = pairs->a[pair], found.b[found.size] = pairs->b[pair];
                    spheres.a[found.size] = sphere_offset_of(one), spheres.b[found.size] = sphere_offset_of(two);
                    spheres.size = found.size += unsigned(are_watched(bodies.spheres[one], bodies.spheres[two], apart));
                }
            }
        }
    }
    tile.watched.assign(found);
    tile.near.assign(take_near_spheres(context, bodies, tile, context.stage.duration, 0));
}

const BodyPairs& take_near_spheres(const SolverContext& context, const SolverBodies& bodies, SolverTile& tile,
                                   double time, double look_ahead) {
    SolverScratch& scratch = context.scratch();
    scratch.near_spheres.size = 0;
    scratch.near_spheres.make_room(tile.watched.size);
    tile.watched_spheres.make_room(0);
    const PairSpheres spheres{bodies.spheres.data(), bodies.rotations.data(), float(look_ahead), tile.watched_spheres,
                              scratch.near_spheres};
    return bodies.take_near(context, tile.watched, time, &spheres);
}

bool has_stray_sphere(const SolverBodies& bodies, std::uint32_t body) {
    return std::ranges::any_of(bodies.spheres_of(body),
                               [&](const SolverSphere& sphere) { return excess_of(bodies, body, sphere) > 0; });
}

bool has_missed_sphere(const SolverContext& context, const SolverBodies& bodies, std::uint32_t body) {
    bool missed = false;
    for (const SolverSphere& own : bodies.spheres_of(body)) {
        const double excess = excess_of(bodies, body, own);
        if (excess > tolerance::shear * own.radius) return true;
        if (excess <= 0 || !context.stage.particles_collide) continue;
        const Vec3f end = end_of(bodies, body, own);
        const GridQuery query{bodies.grid.convert({bodies.states[body].position + cast<double>(end), own.radius})};
        bodies.grid.scan({&query, 1}, bodies.grid.limits(), [&](std::uint32_t /*query*/, std::uint32_t rank) {
            const std::uint32_t other = bodies.body_at_rank[rank];
            if (other == body || (bodies.infos[other].mask & bodies.infos[body].mask) == 0 || !bodies.moves(other))
                return;
            const Vec3f apart = offset_between(context.stage, bodies, body, other);
            for (const SolverSphere& sphere : bodies.spheres_of(other)) {
                missed |= !are_watched(own, sphere, apart) &&
                          own.radius + sphere.radius - length(apart + end - end_of(bodies, other, sphere)) >
                              tolerance::drift * pair_size(own.radius, sphere.radius);
            }
        });
    }
    return missed;
}

}  // namespace carom::engine
