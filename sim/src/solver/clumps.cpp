// In a world with clumps, a contact is between two spheres, and each sphere hangs on its body by an arm. A ball is a
// body of one sphere with no arm.
#include "sim/src/solver/clumps.hpp"

#include "sim/src/contact/pair_impact.hpp"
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
    SolverSpheres& spheres = bodies.spheres;
    spheres.body_reach[body] = 0;
    for (std::uint32_t index = spheres.first[body]; const ClumpSphere& sphere : own) {
        const Vec3d offset = axes * sphere.centre, velocity = state.velocity + cross(spin, offset);
        const double radius = sphere.radius * scale;
        const Vec3d half = velocity * (context.stage.duration / 2);
        // Within a stage, a push or a turn takes a sphere of a clump further than it would take a ball.
        const double far = margins.far(radius) * (particles.is_clump(slot) ? tuning::clump_watch_ratio : 1);
        const GridSphere start = bodies.grid.near_origin({state.position + offset, radius + margins.near(radius)});
        spheres.owner[index] = offset_of(body);
        spheres.moving[index] = {cast<float>(velocity), 0, {}, cast<float>(offset), start.centre, start.radius};
        spheres.states[index] = {state.position + offset, radius, velocity, state.mass};
        for (int axis = 0; axis < 3; ++axis) spheres.swept_offset[axis][index] = float(offset[axis] + half[axis]);
        spheres.swept_radius[index] = float(radius + far + length(half));
        spheres.body_reach[body] =
            max(spheres.body_reach[body], float(length(offset + half)) + spheres.swept_radius[index]);
        ++index;
    }
}

/// From a body's centre at the start of the stage to one of its spheres at the end.
Vec3f end_of(const SolverBodies& bodies, std::uint32_t body, std::uint32_t sphere) {
    return bodies.histories[body].travel + rotate(bodies.rotations[body].turned, bodies.spheres.offset_at(sphere));
}

/// How far a sphere has ended outside the space in which it was searched for.
double excess_of(const SolverSpheres& spheres, std::uint32_t sphere, const Vec3f& end) {
    return length(end - spheres.swept_offset_at(sphere)) + spheres.states[sphere].radius - spheres.swept_radius[sphere];
}

}  // namespace

void load_clumps(const SolverContext& context, SolverBodies& bodies, std::span<SolverTile> tiles) {
    const ParticlesView& particles = context.particles;
    const SearchMargins margins = context.statistics.search_margins(context.stage);
    SolverSpheres& spheres = bodies.spheres;
    bodies.rotations.reset(bodies.moving.size());
    spheres.body_reach.reset(bodies.size);
    spheres.first.reset(bodies.size + 1);
    spheres.first[0] = 0;
    for (std::uint32_t body = 0; body < bodies.size; ++body) {
        const std::uint32_t slot = bodies.infos[body].slot;
        spheres.first[body + 1] = spheres.first[body] + (slot == no_index ? 0 : particles.sphere_count(slot));
    }
    auto& [x, y, z] = spheres.swept_offset;
    const auto make_room = [count = spheres.first[bodies.size] + group_size](auto&... columns) {
        (columns.reset(count), ...);
    };
    make_room(spheres.owner, spheres.moving, spheres.states, x, y, z, spheres.swept_radius);
    context.workers.for_each(tiles.size(), [&](std::size_t tile) {
        std::fill(&bodies.rotations[tiles[tile].first], &bodies.rotations[tiles[tile].end], BodyRotation{});
        bodies.for_each(tiles[tile], [&](std::uint32_t body, std::uint32_t slot) {
            load_rotation(particles, bodies, body, slot);
            load_spheres(context, margins, bodies, body, slot);
        });
    });
}

void find_sphere_pairs(const SolverContext& context, const SolverBodies& bodies, SolverTile& tile) {
    SolverScratch& scratch = context.scratch();
    const SolverSpheres& spheres = bodies.spheres;
    BodyPairs& found = scratch.candidates;
    found.size = 0;
    for (std::uint32_t next = 0; next < tile.watched.size;) {
        // This is room for any one pair of bodies.
        found.make_room(std::max<std::size_t>(
            spheres.count_of(body_at(tile.watched.a[next])) * spheres.count_of(body_at(tile.watched.b[next])), 1024));
        const SphereSources sources{context.stage,
                                    bodies.states.data(),
                                    spheres.first.data(),
                                    spheres.body_reach.data(),
                                    {spheres.swept_offset[0].data(), spheres.swept_offset[1].data(),
                                     spheres.swept_offset[2].data(), spheres.swept_radius.data()}};
        const PairList from{tile.watched.a.data(), tile.watched.b.data(), tile.watched.size},
            to{found.a.data(), found.b.data(), std::uint32_t(found.a.size() - group_size)};
        next = with_simd([&](auto simd) { return pair_spheres<simd()>(sources, from, next, to, found.size); });
    }
    scratch.near_spheres.assign(bodies.take_near(context, found, context.stage.duration));
    tile.watched.assign(found);
    tile.near.assign(scratch.near_spheres);
    for (std::uint32_t pair = 0; pair < tile.near.size; ++pair) {
        tile.near.a[pair] = spheres.owner[body_at(tile.near.a[pair])];
        tile.near.b[pair] = spheres.owner[body_at(tile.near.b[pair])];
    }
}

void redirect_spheres(SolverBodies& bodies, std::uint32_t body, const Vec3f& change, const Vec3f& rim_change,
                      float time) {
    SolverSpheres& spheres = bodies.spheres;
    const BodyRotation& rotation = bodies.rotations[body];
    const Mat3<float> axes = to_matrix(rotation.turned);
    for (std::uint32_t sphere = spheres.first[body]; sphere < spheres.first[body + 1]; ++sphere)
        spheres.moving[sphere].ahead +=
            (change + cross(rim_change, axes * spheres.offset_at(sphere)) * rotation.per_radius) * time;
}

bool has_stray_sphere(const SolverBodies& bodies, std::uint32_t body) {
    const SolverSpheres& spheres = bodies.spheres;
    bool strays = false;
    for (std::uint32_t sphere = spheres.first[body]; sphere < spheres.first[body + 1]; ++sphere)
        strays |= excess_of(spheres, sphere, end_of(bodies, body, sphere)) > 0;
    return strays;
}

bool has_missed_sphere(const SolverContext& context, const SolverBodies& bodies, std::uint32_t body) {
    const SolverSpheres& spheres = bodies.spheres;
    bool missed = false;
    for (std::uint32_t own = spheres.first[body]; own < spheres.first[body + 1]; ++own) {
        const Vec3f end = end_of(bodies, body, own);
        const double excess = excess_of(spheres, own, end), radius = spheres.states[own].radius;
        if (excess > tolerance::shear * radius) return true;
        if (excess <= 0 || !context.stage.particles_collide) continue;
        const GridQuery query{bodies.grid.convert({bodies.states[body].position + cast<double>(end), radius})};
        bodies.grid.scan({&query, 1}, bodies.grid.limits(), [&](std::uint32_t /*query*/, std::uint32_t rank) {
            const std::uint32_t other = bodies.body_at_rank[rank];
            if (other == body || (bodies.infos[other].mask & bodies.infos[body].mask) == 0 || !bodies.moves(other))
                return;
            const Vec3f apart =
                cast<float>(context.stage.nearest_image(bodies.states[body].position - bodies.states[other].position));
            for (std::uint32_t sphere = spheres.first[other]; sphere < spheres.first[other + 1]; ++sphere) {
                const bool watched = length(apart + spheres.swept_offset_at(own) - spheres.swept_offset_at(sphere)) <=
                                     spheres.swept_radius[own] + spheres.swept_radius[sphere];
                missed |= !watched &&
                          radius + spheres.states[sphere].radius - length(apart + end - end_of(bodies, other, sphere)) >
                              tolerance::drift * pair_size(radius, spheres.states[sphere].radius);
            }
        });
    }
    return missed;
}

}  // namespace carom::engine
