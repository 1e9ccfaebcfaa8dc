#include "sim/src/solver/pairs.hpp"

#include "parallel/src/records.hpp"

// Every instruction set must round alike here: nothing is fused.
namespace carom::engine {
namespace {

/// A register of doubles' worth of a group's lanes.
struct WideLane {
    unsigned first;

    [[nodiscard]] Doubles get(const Lanes& lanes) const { return load_widened(&lanes[first]); }
    void put(Lanes& lanes, Doubles values) const { store_narrowed(&lanes[first], values); }
};

/// The first `count` lanes of a register of floats, or all of them.
unsigned floats_below(unsigned count) { return (1U << (count < Floats::size ? count : Floats::size)) - 1; }

/// The index of the bond in a run that has some partner, or none.
std::uint32_t find_bond(const ParticleId* partners, BondRange run, ParticleId partner) {
    while (true) {
        const unsigned bits = bits_equal(partners + run.first, partner) & floats_below(run.count);
        if (run.count <= Floats::size || bits != 0) [[likely]]
            return (run.first + unsigned(__builtin_ctz(bits | 1U << 31))) | (0U - unsigned(bits == 0));
        run = {run.first + unsigned(Floats::size), run.count - unsigned(Floats::size)};
    }
}

/// Gives each pair its law and its bond's forces. Whether it has a bond cannot be predicted, so nothing branches on it.
void recall_bonds(const PairSources& sources, ContactGroup& group, RollingGroup* rolling, GroupNotes& notes) {
    static constexpr BondState none{};
    float signs[ContactGroup::width];
    LaneSet bonded = 0, lasted = 0;
    for_lanes(notes.pairs, [&](unsigned lane) {
        const Identity &a = sources.identities[body_at(group.a[lane])], &b = sources.identities[body_at(group.b[lane])];
        const std::uint32_t own = find_bond(sources.partners, a.bonds, b.id);
        const std::uint32_t other = find_bond(sources.partners, b.bonds, a.id);
        notes.bond[lane] = own < other ? own : other;
        signs[lane] = float(2 * int(own <= other) - 1);
        put_law(sources.stage.law(a.material, b.material), group, rolling, lane);
    });
    for_lanes(notes.pairs, [&](unsigned lane) {
        const bool found = notes.bond[lane] != no_index;
        const BondState* const choices[] = {&none, sources.bonds + (found ? notes.bond[lane] : 0)};
        const BondState& bond = *choices[found];
        put_forces(bond, signs[lane], group, rolling, lane);
        bonded |= LaneSet(found) << lane;
        lasted |= LaneSet(bond.lasting) << lane;
    });
    notes.bonded = bonded;
    notes.lasted = lasted;
}

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY void sift_pairs(const SolverBody* bodies, const Vec3f& period, float time, BodyPairs& watched,
                                 BodyPairs& near) {
    const auto* floats = reinterpret_cast<const float*>(bodies);
    const bool wraps = min(min(period.x, period.y), period.z) < float(infinity);
    std::uint32_t *const a = watched.a.data(), *const b = watched.b.data();
    const unsigned size = watched.size;
    unsigned far_count = 0, near_count = near.size;
    for (unsigned past = size; past < size + group_size; ++past) a[past] = a[0], b[past] = b[0];
    for (unsigned first = 0; first < size; first += group_size) {
        const unsigned overlapping = test_group([&](unsigned lane) {
            const Quads one = gather_quads(floats + 12, a + first + lane),
                        two = gather_quads(floats + 12, b + first + lane);
            Vec3<Floats> apart = one.vector - two.vector;
            for (int axis = 0; axis < 3 && wraps; ++axis) apart[axis] = folded(apart[axis], period[axis]);
            if (time > 0) {
                const Vec3<Floats> velocity =
                    gather_quads(floats, a + first + lane).vector - gather_quads(floats, b + first + lane).vector;
                const Floats closest = -dot(apart, velocity) / (length_squared(velocity) + 1e-30F);
                apart += velocity * clamp(closest, Floats(0.0F), Floats(time));
            }
            return length_squared(apart) <= square(one.rest + two.rest);
        });
        const unsigned used = group_below(size - first);
        if (far_count == first && (overlapping & used) == 0) {
            far_count += unsigned(__builtin_popcount(used));
            continue;
        }
        append(near.a.data() + near_count, a + first, overlapping & used);
        near_count += append(near.b.data() + near_count, b + first, overlapping & used);
        append(a + far_count, a + first, ~overlapping & used);
        far_count += append(b + far_count, b + first, ~overlapping & used);
    }
    watched.size = far_count;
    near.size = near_count;
}

template <Simd>
CAROM_SIMD_ENTRY void fill_pairs(const PairSources& sources, ContactGroup& group, RollingGroup* rolling,
                                 GroupNotes& notes) {
    recall_bonds(sources, group, rolling, notes);
    LaneSet closing = 0, coinciding = 0;
    for (unsigned first = 0; first < notes.size; first += Doubles::size) {
        const auto side = [&](const std::uint32_t* offsets) {
            const auto [p, q] = gather_records<2>([&](unsigned lane) {
                return sources.members + body_at(offsets[first + lane]) * (notes.pairs >> (first + lane) & 1);
            });
            return MemberOf<Doubles>{{p[0], p[1], p[2]}, p[3], {q[0], q[1], q[2]}, q[3]};
        };
        const Numbers contact = pair_numbers(sources.stage, side(group.a), side(group.b));
        write_numbers(contact, sources.sub_step, group, rolling, WideLane{first});
        closing |= bits_of(contact.closes(sources.stage.duration)) << first;
        coinciding |= bits_of(contact.coincides()) << first;
    }
    notes.odd = ((closing & ~notes.bonded) | coinciding) & notes.pairs;
}

template <Simd>
CAROM_SIMD_ENTRY void judge_group(const ContactGroup& group, GroupNotes& notes) {
    LaneSet peaked = 0, loaded = 0, lingering = 0, touching = 0;
    for (unsigned lane = 0; lane < ContactGroup::width; lane += Floats::size) {
        const Floats linger = load(&group.slop[lane]) * float(tolerance::pair_linger / tolerance::slop);
        peaked |= bits_of(load(&group.peak[lane]) > 0.0F) << lane;
        loaded |= bits_of(load(&group.load[lane]) > 0.0F) << lane;
        lingering |= bits_of(load(&group.gap[lane]) <= linger) << lane;
        touching |= bits_of(load(&group.gap[lane]) <= linger * 0.5F) << lane;
    }
    notes.peaked = peaked;
    notes.loaded = loaded;
    // A lasting contact begins with a load, and ends with a gap, so that one whose load flickers does not.
    notes.lasts = (notes.lasted & lingering) | (loaded & touching);
}

template <Simd>
CAROM_SIMD_ENTRY unsigned find_holders(const BondRange* ranges, const ParticleId* partners, std::uint32_t first,
                                       std::uint32_t end, std::uint32_t* slots) {
    unsigned count = 0;
    for (std::uint32_t slot = first; slot < end; ++slot) {
        const unsigned left = ~bits_equal(partners + ranges[slot].first, no_index) & floats_below(ranges[slot].count);
        slots[count] = slot;
        count += unsigned(left != 0) | unsigned(ranges[slot].count > Floats::size);
    }
    return count;
}

template void sift_pairs<built_simd>(const SolverBody*, const Vec3f&, float, BodyPairs&, BodyPairs&);
template void fill_pairs<built_simd>(const PairSources&, ContactGroup&, RollingGroup*, GroupNotes&);
template void judge_group<built_simd>(const ContactGroup&, GroupNotes&);
template unsigned find_holders<built_simd>(const BondRange*, const ParticleId*, std::uint32_t, std::uint32_t,
                                           std::uint32_t*);

}  // namespace carom::engine
