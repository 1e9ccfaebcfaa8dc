#include "sim/src/solver/clumps.hpp"

#include "sim/src/solver/simd/rotations.hpp"

// Every instruction set must round alike here: nothing is fused.
namespace carom::engine {

template <Simd>
CAROM_SIMD_ENTRY void rotate_bodies(Integration what, const SubStep& step, const BodyArrays& bodies,
                                    std::uint32_t first, std::uint32_t end) {
    float *const rims = reinterpret_cast<float*>(bodies.moving) + 4, *const last_rims =
                                                                         reinterpret_cast<float*>(bodies.histories) + 4;
    for (; first < end; first += Floats::size) {
        // Spare lanes repeat the last body, since the next ones belong to another tile.
        std::uint32_t at[Floats::size];
        for (unsigned lane = 0; lane < Floats::size; ++lane)
            at[lane] = offset_of(first + lane < end ? first + lane : end - 1);
        const Rotations own(bodies.rotations, at);
        const auto [response, per_radius] = own.response();
        const auto is_clump = per_radius > 0.0F;
        if (!any(is_clump)) continue;
        const Mat3<Floats> inertia =
            adjugate(response) * (1.0F / select(is_clump, determinant(response), Floats(1.0F)));
        const auto [turn, radius] = own.turn();

        if (what == Integration::positions) {
            // By Euler's equations, the spin in the middle of the sub-step. That of its start would make energy.
            const Vec3<Floats> rim = gather_quads(rims, at).vector, plain = rim * (per_radius * step.duration);
            const Vec3<Floats> gyroscopic = response * cross(inertia * rim, plain) * (per_radius * (step.duration / 2));
            own.set_turn({turn + plain + gyroscopic, radius});
            continue;
        }
        const Vec3<Floats> half = turn * Floats(0.5F);
        const Quaternion<Floats> change{half.x, half.y, half.z, 1.0F};
        const Mat3<Floats> axes = to_matrix(change), turned = axes * response * transpose(axes);
        // The angular momentum stays as the inertia turns.
        for (float* const column : {rims, last_rims}) {
            const auto [rim, rest] = gather_quads(column, at);
            scatter_quads(column, at, {select(is_clump, turned * (inertia * rim), rim), rest});
        }
        own.set({turned, per_radius});
        own.set_turned(normalized(change * own.turned()));
        own.set_turn({{0.0F, 0.0F, 0.0F}, radius});
    }
}

template <Simd>
CAROM_SIMD_ENTRY void look_ahead(const SubStep& step, const BodyArrays& bodies, const std::uint32_t* owners,
                                 SolverBody* spheres, std::uint32_t first, std::uint32_t end) {
    const auto* const of_bodies = reinterpret_cast<const float*>(bodies.moving);
    auto* const of_spheres = reinterpret_cast<float*>(spheres);
    for (; first < end; first += Floats::size) {
        std::uint32_t at[Floats::size], owner[Floats::size];
        for (unsigned lane = 0; lane < Floats::size; ++lane) {
            const std::uint32_t sphere = first + lane < end ? first + lane : end - 1;
            at[lane] = offset_of(sphere), owner[lane] = owners[sphere];
        }
        const Rotations rotation(bodies.rotations, owner);
        const auto [start, ahead] = gather_eights(of_spheres + 8, at);
        const Vec3<Floats> offset = rotate(rotation.turned(), start.vector);
        const Vec3<Floats> turning = cross(gather_quads(of_bodies + 4, owner).vector, offset) * rotation.per_radius();
        scatter_quads(
            of_spheres + 12, at,
            {gather_quads(of_bodies + 12, owner).vector + offset + turning * Floats(2 * step.duration), ahead.rest});
    }
}

template <Simd>
CAROM_SIMD_ENTRY std::uint32_t pair_spheres(const SphereSources& sources, const PairList& bodies, std::uint32_t next,
                                            const PairList& spheres, std::uint32_t& count) {
    const auto [x, y, z, radius] = sources.swept;
    const auto columns = [](const float* column) { return Floats::load_unaligned(column); };
    std::uint32_t offsets[group_size], found = count;
    for (unsigned lane = 0; lane < group_size; ++lane) offsets[lane] = offset_of(lane);
    for (; next < bodies.size; ++next) {
        const std::uint32_t a = body_at(bodies.a[next]), b = body_at(bodies.b[next]);
        const std::uint32_t first = sources.first[b], end = sources.first[b + 1];
        if (found + (sources.first[a + 1] - sources.first[a]) * (end - first) > spheres.size) break;
        const Vec3d offset = sources.states[a].position - sources.states[b].position;
        const Vec3f apart = cast<float>(sources.stage.wraps() ? sources.stage.nearest_image(offset) : offset);
        for (std::uint32_t own = sources.first[a]; own < sources.first[a + 1]; ++own) {
            const Vec3f centre = apart + Vec3f{x[own], y[own], z[own]};
            if (end - first > group_size && length_squared(centre) > square(radius[own] + sources.body_reach[b]))
                continue;
            for (std::uint32_t other = first; other < end; other += group_size) {
                unsigned overlapping = 0;
                for (unsigned lane = 0; lane < group_size && other + lane < end; lane += Floats::size) {
                    const std::uint32_t at = other + lane;
                    const Vec3<Floats> between{columns(x + at) - centre.x, columns(y + at) - centre.y,
                                               columns(z + at) - centre.z};
                    overlapping |= bits_of(length_squared(between) <= square(columns(radius + at) + radius[own]))
                                   << lane;
                }
                for (unsigned lane = 0; lane < group_size; ++lane) spheres.a[found + lane] = offset_of(own);
                found += append(spheres.b + found, offsets, overlapping & group_below(end - other), offset_of(other));
            }
        }
    }
    count = found;
    return next;
}

CAROM_SIMD_KERNEL(rotate_bodies);
CAROM_SIMD_KERNEL(look_ahead);
CAROM_SIMD_KERNEL(pair_spheres);

}  // namespace carom::engine
