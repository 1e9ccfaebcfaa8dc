#include "sim/src/colliders/query_batch.hpp"

#include "parallel/src/records.hpp"
#include "sim/src/colliders/simd/broad_phase.hpp"

namespace carom::engine {

template <Simd>
CAROM_SIMD_ENTRY void cull_casts(const CompoundView& body, std::span<const Cast> casts, double reach,
                                 CulledCasts& culled) {
    const auto count = unsigned(casts.size());
    BatchBroadPhase<CulledCasts::capacity> broad_phase(body, reach);
    for (unsigned first = 0; first < count; first += Doubles::size) {
        const auto [p, q] =
            gather_records<2>([&](unsigned lane) { return &casts[first + lane < count ? first + lane : first]; });
        broad_phase.put(first, {p[0], p[1], p[2]}, {p[3], q[0], q[1]}, q[2]);
    }
    broad_phase.look_up(count);
    culled.endless.count = culled.bounded.count = 0;
    for (unsigned first = 0; first < count; first += group_size) {
        const auto list = [&](CulledCasts::List& to, unsigned bits) {
            to.count += append(&to.indices[to.count], lane_numbers, bits & group_below(count - first), first);
        };
        list(culled.endless, broad_phase.near_unbounded(first));
        list(culled.bounded, broad_phase.near_bounded(first));
    }
}

CAROM_SIMD_KERNEL(cull_casts);

}  // namespace carom::engine
