#include "sim/src/toi/swept_sphere.hpp"

#include "parallel/src/records.hpp"

namespace carom::engine {

template <Simd>
CAROM_SIMD_ENTRY unsigned cull_pairs(const Stage& stage, const SweptSphere* swept_spheres,
                                     std::span<const SlotPair> pairs, double end, bool recent, std::uint32_t* passed) {
    const auto size = unsigned(pairs.size());
    unsigned count = 0;
    for (unsigned first = 0; first < size; first += Doubles::size) {
        const auto side = [&](std::uint32_t SlotPair::*slot) {
            const auto [p, q] = gather_records<2>(
                [&](unsigned lane) { return swept_spheres + pairs[first + lane < size ? first + lane : first].*slot; });
            return SweptSphereOf<Doubles>{{p[0], p[1], p[2]}, {p[3], q[0], q[1]}, q[2], q[3]};
        };
        const SweptSphereOf<Doubles> a = side(&SlotPair::a), b = side(&SlotPair::b);
        const unsigned bits = bits_of(may_touch(stage, a, b, end)) | (recent ? bits_of(b.time >= a.time) : 0);
        count += append(passed + count, lane_numbers, bits & lanes_below(size - first), first);
    }
    return count;
}

CAROM_SIMD_KERNEL(cull_pairs);

}  // namespace carom::engine
