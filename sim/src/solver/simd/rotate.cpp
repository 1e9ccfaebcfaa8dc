#include "sim/src/solver/iterations.hpp"
#include "sim/src/solver/simd/rotations.hpp"

// Every instruction set must round alike here: nothing is fused.
namespace carom::engine {

template <Simd>
CAROM_SIMD_ENTRY void rotate_bodies(Integration what, const SubStep& step, SolverBody* bodies, BodyHistory* histories,
                                    BodyRotation* rotations, std::uint32_t first, std::uint32_t end) {
    float *const rims = reinterpret_cast<float*>(bodies) + 4, *const last_rims =
                                                                  reinterpret_cast<float*>(histories) + 4;
    for (; first < end; first += Floats::size) {
        // Spare lanes repeat the last body, since the next ones belong to another tile.
        std::uint32_t at[Floats::size];
        for (unsigned lane = 0; lane < Floats::size; ++lane)
            at[lane] = offset_of(first + lane < end ? first + lane : end - 1);
        const Rotations own(rotations, at);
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

CAROM_SIMD_KERNEL(rotate_bodies);

}  // namespace carom::engine
