#include "sim/src/colliders/query_batch.hpp"

#include "parallel/src/records.hpp"
#include "sim/src/colliders/simd/broad_phase.hpp"

namespace carom::engine {

template <Simd>
CAROM_SIMD_ENTRY void sift_casts(const BodyView& body, std::span<const Cast> casts, double reach, Sifted& sifted) {
    const auto count = unsigned(casts.size());
    BatchScreen<Sifted::capacity> screen(body, reach);
    for (unsigned first = 0; first < count; first += Doubles::size) {
        const auto [p, q] =
            gather_records<2>([&](unsigned lane) { return &casts[first + lane < count ? first + lane : first]; });
        screen.put(first, {p[0], p[1], p[2]}, {p[3], q[0], q[1]}, q[2]);
    }
    screen.look_up(count);
    sifted.endless.count = sifted.bounded.count = 0;
    for (unsigned first = 0; first < count; first += group_size) {
        const auto list = [&](Sifted::List& to, unsigned bits) {
            to.count += append(&to.indices[to.count], lane_numbers, bits & group_below(count - first), first);
        };
        list(sifted.endless, screen.near_endless(first));
        list(sifted.bounded, screen.near_bounded(first));
    }
}

template void sift_casts<built_simd>(const BodyView&, std::span<const Cast>, double, Sifted&);

}  // namespace carom::engine
