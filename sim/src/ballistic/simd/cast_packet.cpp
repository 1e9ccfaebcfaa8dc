#include "sim/src/ballistic/cast_packet.hpp"

#include <utility>

#include "parallel/src/records.hpp"
#include "sim/src/colliders/simd/broad_phase.hpp"
#include "sim/src/contact/collider_impact.hpp"

namespace carom::engine {
namespace {

void put(Volley::Column& column, unsigned lane, Doubles values) { values.store_unaligned(&column[lane]); }
void put(Volley::Vectors& columns, unsigned lane, const Points& values) {
    for (int axis = 0; axis < 3; ++axis) put(columns[axis], lane, values[axis]);
}

void list(Volley::List& to, const Volley& volley, unsigned lane, Conditions condition) {
    to.count += append(&to.lanes[to.count], lane_numbers, bits_of(condition) & lanes_below(volley.count - lane), lane);
}

/// Tests the triangles that the tree offers, a register's worth at a time.
class FacetSweeper {
public:
    FacetSweeper(const Stage& stage, std::span<const std::uint32_t> lanes, const Mask* masks, Volley& volley)
        : stage_(stage), body_(*stage.fixed), lanes_(lanes), masks_(masks), volley_(volley) {}

    void run() {
        Probes probes;
        for (const std::uint32_t lane : lanes_) {
            const Cast cast = volley_.cast_at(lane);
            casts_.items[probes.count] = cast;
            probes.add(body_.facet_tree.frame, cast);
        }
        FacetSweeper* self = this;
        walk_probes<built_simd>(body_.facet_tree, probes, {&self, take});
        sift({waiting_, waiting_count_});
    }

private:
    static constexpr unsigned most = Probes::capacity * group_size;

    CAROM_SIMD_ENTRY static void take(const void* self, std::span<const Candidate> candidates) {
        FacetSweeper& sweeper = **static_cast<FacetSweeper* const*>(self);
        if (sweeper.waiting_count_ + candidates.size() > most)
            sweeper.sift({sweeper.waiting_, std::exchange(sweeper.waiting_count_, 0)});
        __builtin_memcpy(&sweeper.waiting_[sweeper.waiting_count_], candidates.data(), candidates.size_bytes());
        sweeper.waiting_count_ += candidates.size();
    }

    /// A ball has many candidates. Its earliest is most often its hit, which then rules out the others unseen.
    [[gnu::noinline]] CAROM_SIMD_ENTRY void sift(std::span<const Candidate> candidates) {
        if (candidates.size() <= 2 * lanes_.size()) return test(candidates);
        std::uint64_t earliest[Probes::capacity];
        for (std::uint64_t& key : earliest) key = ~std::uint64_t{0};
        for (std::uint32_t index = 0; const Candidate& candidate : candidates) {
            const std::uint64_t key =
                std::uint64_t{__builtin_bit_cast(std::uint32_t, candidate.share) << 1} << 32 | index++;
            earliest[candidate.probe] = key < earliest[candidate.probe] ? key : earliest[candidate.probe];
        }
        Candidate chosen[most];
        unsigned count = 0;
        for (unsigned probe = 0; probe < lanes_.size(); ++probe) {
            const bool has_one = earliest[probe] != ~std::uint64_t{0};
            chosen[count] = candidates[has_one ? std::uint32_t(earliest[probe]) : 0];
            count += unsigned(has_one);
        }
        test({chosen, count});
        count = 0;
        for (std::uint32_t index = 0; const Candidate& candidate : candidates) {
            chosen[count] = candidate;
            count += unsigned(index++ != std::uint32_t(earliest[candidate.probe])) &
                     unsigned(candidate.share <= volley_.share[lanes_[candidate.probe]]);
        }
        test({chosen, count});
    }

    void test(std::span<const Candidate> candidates) {
        const auto count = unsigned(candidates.size());
        for (const Candidate& candidate : candidates) {
            __builtin_prefetch(&body_.facets[candidate.item]);
            __builtin_prefetch(&body_.facets[candidate.item].normal.z);
            __builtin_prefetch(&body_.facet_tags[candidate.item]);
        }
        alignas(64) double shares[most], normals[3][most];
        std::uint32_t hits[most + group_size];
        unsigned found = 0;
        for (unsigned first = 0; first < count; first += Doubles::size) {
            const auto at = [&](unsigned lane) { return candidates[first + lane < count ? first + lane : first]; };
            const auto [p, q] = gather_records<2>([&](unsigned lane) { return &casts_.items[at(lane).probe]; });
            const auto [a, b, c] = gather_records<3>([&](unsigned lane) { return &body_.facets[at(lane).item]; });
            const HitOf<Doubles> hit = sweep(
                CastOf<Doubles>{{p[0], p[1], p[2]}, {p[3], q[0], q[1]}, q[2], q[3]},
                FacetOf<Doubles>{{{{a[0], a[1], a[2]}, {a[3], b[0], b[1]}, {b[2], b[3], c[0]}}}, {c[1], c[2], c[3]}});
            hit.share.store_aligned(&shares[first]);
            for (int axis = 0; axis < 3; ++axis) hit.normal[axis].store_aligned(&normals[axis][first]);
            found += append(&hits[found], lane_numbers, bits_of(hit.found()) & lanes_below(count - first), first);
        }
        for (const std::uint32_t index : std::span(hits, found)) {
            improve(lanes_[candidates[index].probe],
                    {shares[index], {normals[0][index], normals[1][index], normals[2][index]}},
                    body_.facet_tags[candidates[index].item]);
        }
    }

    void improve(unsigned lane, const Hit& hit, const Tag& tag) {
        const Mask mask = masks_[std::uint32_t(volley_.slot[lane])];
        if (volley_.hit_at(lane).yields_to(hit, tag) && in_layers(stage_, mask)(tag.collider))
            volley_.set_hit(lane, {hit, tag});
    }

    const Stage& stage_;
    const BodyView& body_;
    std::span<const std::uint32_t> lanes_;
    const Mask* masks_;
    Volley& volley_;
    Candidate waiting_[most];
    std::size_t waiting_count_ = 0;
    union Casts {
        Casts() {}  // NOLINT(modernize-use-equals-default): this one clears nothing.
        Cast items[Probes::capacity];
    } casts_;
};

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY void aim_volley(const Stage& stage, const Watch& watch, Volley& volley) {
    const BodyView& body = *stage.fixed;
    BatchScreen<Volley::capacity> screen(body, stage.reach);
    for (unsigned lane = 0; lane < volley.count; lane += Doubles::size) {
        const Points move = load(volley.chord, lane) * (stage.duration - load(&volley.time[lane]));
        const CastOf<Doubles> cast = cast_of(stage, load(volley.position, lane), move, load(&volley.radius[lane]));
        HitOf<Doubles> first;
        Doubles collider(0.0);
        for (const auto& [plane, tag] : body.planes) {
            if (stage.surfaces[tag.collider].mask == 0) continue;
            const HitOf<Doubles> hit =
                sweep(cast, HalfSpace<Doubles>{carom::cast<Doubles>(plane.normal), plane.offset});
            const Conditions earlier = hit.share < first.share;
            first = {min(hit.share, first.share), select(earlier, hit.normal, first.normal)};
            collider = select(earlier, Doubles(tag.collider), collider);
        }
        put(volley.move, lane, move);
        put(volley.reach, lane, cast.radius);
        put(volley.tolerance, lane, cast.tolerance);
        put(volley.share, lane, first.share);
        put(volley.normal, lane, first.normal);
        put(volley.collider, lane, collider);
        put(volley.feature, lane, no_feature);
        // A periodic face shortens a chord even if it lies beyond the hit, and that changes the hit's rounding.
        screen.put(lane, cast.from, stage.wraps() ? move : move * min(first.share, Doubles(1.0)), cast.radius);
    }
    screen.look_up(volley.count);
    volley.near.count = 0;
    for (unsigned lane = 0; lane < volley.count; lane += group_size) {
        volley.watched[lane / group_size] = screen.near_watched(watch, lane);
        volley.near.count += append(&volley.near.lanes[volley.near.count], lane_numbers,
                                    screen.near_bounded(lane) & group_below(volley.count - lane), lane);
    }
}

template <Simd>
CAROM_SIMD_ENTRY void sweep_volley(const Stage& stage, std::span<const std::uint32_t> lanes, const Mask* masks,
                                   Volley& volley) {
    FacetSweeper(stage, lanes, masks, volley).run();
}

template <Simd>
CAROM_SIMD_ENTRY void list_hits(Volley& volley) {
    volley.hit.count = 0;
    for (unsigned lane = 0; lane < volley.count; lane += Doubles::size)
        list(volley.hit, volley, lane, load(&volley.share[lane]) < 1.0);
}

template <Simd>
CAROM_SIMD_ENTRY void land_volley(const Stage& stage, Volley& volley) {
    const Doubles end(stage.duration);
    volley.bounced.count = volley.unusual.count = volley.finished.count = 0;
    for (unsigned lane = 0; lane < volley.count; lane += Doubles::size) {
        const Doubles time = load(&volley.time[lane]), radius = load(&volley.radius[lane]);
        const Conditions hit = load(&volley.share[lane]) < 1.0;
        const Doubles share = select(hit, load(&volley.share[lane]), Doubles(1.0));
        const Doubles delay = share * (end - time);
        const Points position = load(volley.position, lane) + load(volley.move, lane) * share;
        const Points start = load(volley.velocity, lane);
        const Points acceleration = stage.drag > 0
                                        ? Fall{stage.gravity, stage.drag}.pull(start) * load(&volley.gain[lane])
                                        : cast<Doubles>(stage.gravity);
        const Points velocity = start + acceleration * delay;
        const Points normal = load(volley.normal, lane), point = position - normal * load(&volley.reach[lane]);
        const Doubles approach = -dot(velocity, normal), restitution = load(&volley.restitution[lane]);

        const Conditions plain =
            (restitution >= 0.0) & is_brisk(stage, velocity, approach, delay, stall_size(stage, point, radius));
        const Conditions unusual =
            (hit & ~plain) | conditions_of(volley.watched[lane / group_size] >> lane % group_size);
        const Conditions bounced = hit & ~unusual;
        const Doubles later = select(unusual, time, time_after(time, delay, end));
        list(volley.bounced, volley, lane, bounced);
        list(volley.unusual, volley, lane, unusual);
        list(volley.finished, volley, lane, later == end);

        const Mobility mobility = Mobility<Doubles>::of(load(&volley.mass[lane]), radius);
        const Points spin = load(volley.spin, lane), chord = load(volley.chord, lane);
        const Doubles friction = select(bounced, load(&volley.friction[lane]), Doubles(0.0));
        const Impulse impulse = impact_impulse(approach, touching_velocity(velocity, spin * radius, normal), normal,
                                               mobility, restitution, friction);
        const Points change = impulse.velocity_change(normal, mobility);
        put(volley.time, lane, later);
        put(volley.contacts, lane, load(&volley.contacts[lane]) + select(unusual, Doubles(0.0), Doubles(1.0)));
        put(volley.position, lane, select(unusual, load(volley.position, lane), position));
        put(volley.velocity, lane, select(unusual, start, select(hit, velocity + change, velocity)));
        put(volley.chord, lane, select(bounced, chord + change, chord));
        put(volley.spin, lane, impulse.spin_after(spin, normal, mobility, radius));
        put(volley.point, lane, point);
        if (stage.weighs) {
            put(volley.incoming, lane, velocity);
            put(volley.weighs, lane, select(bounced, load(&volley.weighs[lane]), Doubles(0.0)));
        }
        put(volley.approach, lane, approach);
        put(volley.impulse, lane, impulse.normal);
    }
}

template <Simd>
CAROM_SIMD_ENTRY void close_volley(const Stage& stage, Volley& volley) {
    unsigned count = 0;
    for (unsigned lane = 0; lane < volley.count; lane += Doubles::size) {
        const unsigned going = bits_of(load(&volley.time[lane]) < stage.duration) & lanes_below(volley.count - lane);
        volley.for_flight_columns([&](Volley::Column& column) { append(&column[count], load(&column[lane]), going); });
        count += unsigned(__builtin_popcount(going));
    }
    volley.count = count;
}

template void aim_volley<built_simd>(const Stage&, const Watch&, Volley&);
template void sweep_volley<built_simd>(const Stage&, std::span<const std::uint32_t>, const Mask*, Volley&);
template void list_hits<built_simd>(Volley&);
template void land_volley<built_simd>(const Stage&, Volley&);
template void close_volley<built_simd>(const Stage&, Volley&);

}  // namespace carom::engine
