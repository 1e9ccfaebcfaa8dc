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

/// The index of the cached contact in a range that has some partner, or none.
std::uint32_t find_cached(const ParticleId* partners, ContactRange run, ParticleId partner) {
    while (true) {
        const unsigned bits = bits_equal(partners + run.first, partner) & floats_below(run.count);
        if (run.count <= Floats::size || bits != 0) [[likely]]
            return (run.first + unsigned(__builtin_ctz(bits | 1U << 31))) | (0U - unsigned(bits == 0));
        run = {run.first + unsigned(Floats::size), run.count - unsigned(Floats::size)};
    }
}

/// Goes on from such an `index` to the contact of two spheres, each of which is given by its index in its clump.
std::uint32_t find_spheres(const PairSources& sources, std::uint32_t index, ContactRange run, ParticleId partner,
                           std::uint32_t sphere, std::uint32_t other_sphere) {
    for (; index < run.first + run.count; ++index) {
        const CachedContact& cached = sources.cache[index];
        if (sources.partners[index] == partner && cached.sphere == sphere && cached.other_sphere == other_sphere)
            return index;
    }
    return no_index;
}

/// Gives each pair its law and its cached forces. Whether it has any cannot be predicted, so nothing branches on it.
template <bool has_arms>
void warm_start_pairs(const PairSources& sources, ContactGroup& group, RollingGroup* rolling, const ArmGroup* arms,
                      GroupFlags& flags) {
    static constexpr CachedContact none{};
    float signs[ContactGroup::width];
    LaneSet is_cached = 0, lasted = 0, initial = 0;
    for_lanes(flags.pairs, [&](unsigned lane) {
        const BodyInfo &a = sources.infos[body_at(group.a[lane])], &b = sources.infos[body_at(group.b[lane])];
        std::uint32_t own = find_cached(sources.partners, a.contacts, b.id);
        std::uint32_t other = find_cached(sources.partners, b.contacts, a.id);
        if (has_arms && (own & other) != no_index) {
            const std::uint32_t one = arms->sphere_a[lane] - sources.first_sphere[body_at(group.a[lane])],
                                two = arms->sphere_b[lane] - sources.first_sphere[body_at(group.b[lane])];
            own = find_spheres(sources, own, a.contacts, b.id, one, two);
            other = find_spheres(sources, other, b.contacts, a.id, two, one);
        }
        flags.cached[lane] = own < other ? own : other;
        prefetch(sources.cache + (flags.cached[lane] & -unsigned(flags.cached[lane] != no_index)));
        signs[lane] = float(2 * int(own <= other) - 1);
        put_law(sources.stage.law(a.material, b.material), group, rolling, lane);
    });
    for_lanes(flags.pairs, [&](unsigned lane) {
        const bool found = flags.cached[lane] != no_index;
        const CachedContact* const choices[] = {&none, sources.cache + (found ? flags.cached[lane] : 0)};
        const CachedContact& cached = *choices[found];
        put_forces(cached, signs[lane], group, rolling, lane);
        is_cached |= LaneSet(found) << lane;
        lasted |= LaneSet(cached.lasting) << lane;
        initial |= LaneSet(cached.initial) << lane;
    });
    flags.is_cached = is_cached;
    flags.lasted = lasted;
    flags.initial = initial;
}

template <bool has_arms>
LaneSet fill_lanes(const PairSources& sources, ContactGroup& group, RollingGroup* rolling, const ArmGroup* arms,
                   GroupFlags& flags) {
    warm_start_pairs<has_arms>(sources, group, rolling, arms, flags);
    LaneSet overlapping = 0, closing = 0;
    for (unsigned first = 0; first < flags.size; first += Doubles::size) {
        const auto side = [&](const std::uint32_t* indices, std::uint32_t shift) {
            const auto [p, q] = gather_records<2>([&](unsigned lane) {
                return sources.states + (indices[first + lane] >> shift) * (flags.pairs >> (first + lane) & 1);
            });
            return BodyStateOf<Doubles>{{p[0], p[1], p[2]}, p[3], {q[0], q[1], q[2]}, q[3]};
        };
        constexpr std::uint32_t shift = has_arms ? 0 : __builtin_ctz(offset_of(1));
        const BodyStateOf<Doubles> a = side(has_arms ? arms->sphere_a : group.a, shift),
                                   b = side(has_arms ? arms->sphere_b : group.b, shift);
        const ContactGeometry contact = pair_geometry(sources.stage, a, b);
        write_constraint(sources.stage, contact, sources.sub_step, group, rolling, WideLane{first});
        const Doubles approach = dot(b.velocity - a.velocity, contact.normal) * double(tuning::strike_margin);
        closing |=
            bits_of((approach > WideLane{first}.get(group.rest_speed)) & (contact.gap < approach * sources.sub_step))
            << first;
        overlapping |= bits_of(contact.gap < contact.size * -tolerance::slop) << first;
    }
    flags.initial &= overlapping;
    flags.odd = overlapping & (~flags.is_cached | flags.initial) & flags.pairs;
    return closing & flags.pairs;
}

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY void take_near_pairs(const SolverBody* bodies, const Vec3f& period, float time, BodyPairs& watched,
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
CAROM_SIMD_ENTRY LaneSet fill_pairs(const PairSources& sources, ContactGroup& group, RollingGroup* rolling,
                                    const ArmGroup* arms, GroupFlags& flags) {
    return arms != nullptr ? fill_lanes<true>(sources, group, rolling, arms, flags)
                           : fill_lanes<false>(sources, group, rolling, arms, flags);
}

template <Simd>
CAROM_SIMD_ENTRY void classify_contacts(const ContactGroup& group, float strained_impulse, GroupFlags& flags) {
    LaneSet strained = 0, peaked = 0, loaded = 0, unbroken = 0, touching = 0;
    constexpr float strained_depth = 1 + square(tuning::keep_ratio) * tuning::lasting_depth / tolerance::slop;
    for (unsigned lane = 0; lane < ContactGroup::width; lane += Floats::size) {
        const Floats breaking_gap = load(&group.slop[lane]) * float(tolerance::pair_breaking_gap / tolerance::slop);
        strained |= bits_of((load(&group.max_impulse[lane]) > load(&group.slop[lane]) * strained_impulse) |
                            (load(&group.gap[lane]) < load(&group.slop[lane]) * -strained_depth))
                    << lane;
        peaked |= bits_of(load(&group.max_impulse[lane]) > 0.0F) << lane;
        loaded |= bits_of(load(&group.normal_impulse[lane]) > 0.0F) << lane;
        unbroken |= bits_of(load(&group.gap[lane]) <= breaking_gap) << lane;
        touching |= bits_of(load(&group.gap[lane]) <= breaking_gap * 0.5F) << lane;
    }
    flags.strained = strained;
    flags.peaked = peaked;
    flags.loaded = loaded;
    // A lasting contact begins with a load, and ends with a gap, so that one whose load flickers does not.
    flags.lasts = (flags.lasted & unbroken) | (loaded & touching);
}

template <Simd>
CAROM_SIMD_ENTRY unsigned find_owners(const ParticlesView& particles, const ParticleId* partners, std::uint32_t first,
                                      std::uint32_t end, std::uint32_t* slots) {
    unsigned count = 0;
    for (std::uint32_t slot = first; slot < end; ++slot) {
        if (particles.status[slot] == status::asleep) continue;
        const ContactRange range = particles.contacts[slot];
        const unsigned left = ~bits_equal(partners + range.first, no_index) & floats_below(range.count);
        slots[count] = slot;
        count += unsigned(left != 0) | unsigned(range.count > Floats::size);
    }
    return count;
}

CAROM_SIMD_KERNEL(take_near_pairs);
CAROM_SIMD_KERNEL(fill_pairs);
CAROM_SIMD_KERNEL(classify_contacts);
CAROM_SIMD_KERNEL(find_owners);

}  // namespace carom::engine
