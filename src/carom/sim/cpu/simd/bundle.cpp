#include "carom/sim/cpu/bundle.hpp"

#include "carom/sim/cpu/simd/watch.hpp"

namespace carom::engine {

template <Simd>
CAROM_SIMD_ENTRY void sift_casts(const BodyView& body, std::span<const Cast> casts, double reach, Sifted& sifted) {
    const auto count = unsigned(casts.size());
    const bool bounded = !body.clearance.contents.empty();
    const auto list = [&](Sifted::List& to, unsigned first, Conditions condition) {
        to.count += append(&to.indices[to.count], lane_numbers, bits_of(condition) & lanes_below(count - first), first);
    };
    ClearanceCheck<Sifted::capacity> clearance(body.clearance);
    sifted.endless.count = sifted.bounded.count = 0;
    for (unsigned first = 0; first < count; first += Doubles::size) {
        const auto [p, q] =
            gather_records<2>([&](unsigned lane) { return &casts[first + lane < count ? first + lane : first]; });
        const Points from{p[0], p[1], p[2]}, move{p[3], q[0], q[1]}, to = from + move;
        const Doubles radius = fused(max(max_norm(from), max_norm(to)) + reach, 2 * tolerance::skin, q[2]);
        list(sifted.endless, first, room_at_ends(body, from, to) <= radius);
        if (bounded) clearance.ask(first, from, move, radius);
    }
    if (!bounded) return;
    clearance.fetch((count + Doubles::size - 1) / Doubles::size * Doubles::size);
    for (unsigned first = 0; first < count; first += Doubles::size)
        list(sifted.bounded, first, clearance.may_touch(first));
}

template void sift_casts<built_simd>(const BodyView&, std::span<const Cast>, double, Sifted&);

}  // namespace carom::engine
