#include "sim/src/ballistic/cast_packet.hpp"

#include <utility>

#include "parallel/src/records.hpp"
#include "sim/src/colliders/simd/broad_phase.hpp"
#include "sim/src/contact/collider_impact.hpp"

namespace carom::engine {
namespace {

void put(CastPacket::Column& column, unsigned lane, Doubles values) { values.store_unaligned(&column[lane]); }
void put(CastPacket::Vectors& columns, unsigned lane, const Points& values) {
    for (int axis = 0; axis < 3; ++axis) put(columns[axis], lane, values[axis]);
}

void list(CastPacket::List& to, const CastPacket& packet, unsigned lane, Conditions condition) {
    to.count += append(&to.lanes[to.count], lane_numbers, bits_of(condition) & lanes_below(packet.count - lane), lane);
}

/// Sweeps the candidate triangles that the BVH traversal finds, one to a SIMD lane.
class TriangleSweeper {
public:
    TriangleSweeper(const Stage& stage, std::span<const std::uint32_t> lanes, const Mask* masks, CastPacket& packet)
        : stage_(stage), body_(*stage.static_body), lanes_(lanes), masks_(masks), packet_(packet) {}

    void run() {
        RayPacket rays;
        for (const std::uint32_t lane : lanes_) {
            const Cast cast = packet_.cast_at(lane);
            casts_.items[rays.count] = cast;
            rays.add(body_.triangle_bvh.frame, cast);
        }
        TriangleSweeper* self = this;
        traverse_packet<built_simd>(body_.triangle_bvh, rays, {&self, take});
        test_earliest_first({waiting_, waiting_count_});
    }

private:
    static constexpr unsigned most = RayPacket::capacity * group_size;

    CAROM_SIMD_ENTRY static void take(const void* self, std::span<const Candidate> candidates) {
        TriangleSweeper& sweeper = **static_cast<TriangleSweeper* const*>(self);
        if (sweeper.waiting_count_ + candidates.size() > most)
            sweeper.test_earliest_first({sweeper.waiting_, std::exchange(sweeper.waiting_count_, 0)});
        __builtin_memcpy(&sweeper.waiting_[sweeper.waiting_count_], candidates.data(), candidates.size_bytes());
        sweeper.waiting_count_ += candidates.size();
    }

    /// A ball has many candidates. The earliest is usually the hit, so testing it first rules out most of the others.
    [[gnu::noinline]] CAROM_SIMD_ENTRY void test_earliest_first(std::span<const Candidate> candidates) {
        if (candidates.size() <= 2 * lanes_.size()) return test(candidates);
        std::uint64_t earliest[RayPacket::capacity];
        for (std::uint64_t& key : earliest) key = ~std::uint64_t{0};
        for (std::uint32_t index = 0; const Candidate& candidate : candidates) {
            const std::uint64_t key =
                std::uint64_t{__builtin_bit_cast(std::uint32_t, candidate.fraction) << 1} << 32 | index++;
            earliest[candidate.ray] = key < earliest[candidate.ray] ? key : earliest[candidate.ray];
        }
        Candidate chosen[most];
        unsigned count = 0;
        for (unsigned ray = 0; ray < lanes_.size(); ++ray) {
            const bool has_one = earliest[ray] != ~std::uint64_t{0};
            chosen[count] = candidates[has_one ? std::uint32_t(earliest[ray]) : 0];
            count += unsigned(has_one);
        }
        test({chosen, count});
        count = 0;
        for (std::uint32_t index = 0; const Candidate& candidate : candidates) {
            chosen[count] = candidate;
            count += unsigned(index++ != std::uint32_t(earliest[candidate.ray])) &
                     unsigned(candidate.fraction <= packet_.fraction[lanes_[candidate.ray]]);
        }
        test({chosen, count});
    }

    void test(std::span<const Candidate> candidates) {
        const auto count = unsigned(candidates.size());
        for (const Candidate& candidate : candidates) {
            __builtin_prefetch(&body_.triangles[candidate.item]);
            __builtin_prefetch(&body_.triangles[candidate.item].normal.z);
            __builtin_prefetch(&body_.triangle_tags[candidate.item]);
        }
        alignas(64) double fractions[most], normals[3][most];
        std::uint32_t hits[most + group_size];
        unsigned found = 0;
        for (unsigned first = 0; first < count; first += Doubles::size) {
            const auto at = [&](unsigned lane) { return candidates[first + lane < count ? first + lane : first]; };
            const auto [p, q] = gather_records<2>([&](unsigned lane) { return &casts_.items[at(lane).ray]; });
            const auto [a, b, c] = gather_records<3>([&](unsigned lane) { return &body_.triangles[at(lane).item]; });
            const HitOf<Doubles> hit =
                sweep(CastOf<Doubles>{{p[0], p[1], p[2]}, {p[3], q[0], q[1]}, q[2], q[3]},
                      TriangleOf<Doubles>{{{{a[0], a[1], a[2]}, {a[3], b[0], b[1]}, {b[2], b[3], c[0]}}},
                                          {c[1], c[2], c[3]}});
            hit.fraction.store_aligned(&fractions[first]);
            for (int axis = 0; axis < 3; ++axis) hit.normal[axis].store_aligned(&normals[axis][first]);
            found += append(&hits[found], lane_numbers, bits_of(hit.found()) & lanes_below(count - first), first);
        }
        for (const std::uint32_t index : std::span(hits, found)) {
            keep_if_earlier(lanes_[candidates[index].ray],
                            {fractions[index], {normals[0][index], normals[1][index], normals[2][index]}},
                            body_.triangle_tags[candidates[index].item]);
        }
    }

    void keep_if_earlier(unsigned lane, const Hit& hit, const Tag& tag) {
        const Mask mask = masks_[std::uint32_t(packet_.slot[lane])];
        if (packet_.hit_at(lane).yields_to(hit, tag) && in_layers(stage_, mask)(tag.collider))
            packet_.set_hit(lane, {hit, tag});
    }

    const Stage& stage_;
    const CompoundView& body_;
    std::span<const std::uint32_t> lanes_;
    const Mask* masks_;
    CastPacket& packet_;
    Candidate waiting_[most];
    std::size_t waiting_count_ = 0;
    union Casts {
        Casts() {}  // NOLINT(modernize-use-equals-default): this one clears nothing.
        Cast items[RayPacket::capacity];
    } casts_;
};

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY void sweep_planes(const Stage& stage, const WatchedVolumes& watch, CastPacket& packet) {
    const CompoundView& body = *stage.static_body;
    BatchBroadPhase<CastPacket::capacity> broad_phase(body, stage.extent);
    for (unsigned lane = 0; lane < packet.count; lane += Doubles::size) {
        const Points move = load(packet.chord_velocity, lane) * (stage.duration - load(&packet.time[lane]));
        const CastOf<Doubles> cast = cast_of(stage, load(packet.position, lane), move, load(&packet.radius[lane]));
        HitOf<Doubles> first;
        Doubles collider(0.0);
        for (const auto& [plane, tag] : body.planes) {
            if (stage.surfaces[tag.collider].mask == 0) continue;
            const HitOf<Doubles> hit =
                sweep(cast, HalfSpace<Doubles>{carom::cast<Doubles>(plane.normal), plane.offset});
            const Conditions earlier = hit.fraction < first.fraction;
            first = {min(hit.fraction, first.fraction), select(earlier, hit.normal, first.normal)};
            collider = select(earlier, Doubles(tag.collider), collider);
        }
        put(packet.move, lane, move);
        put(packet.reach, lane, cast.radius);
        put(packet.tolerance, lane, cast.tolerance);
        put(packet.fraction, lane, first.fraction);
        put(packet.normal, lane, first.normal);
        put(packet.collider, lane, collider);
        put(packet.feature, lane, no_feature);
        // A periodic face shortens a chord even if it lies beyond the hit, which changes how the hit is rounded.
        broad_phase.put(lane, cast.from, stage.wraps() ? move : move * min(first.fraction, Doubles(1.0)), cast.radius);
    }
    broad_phase.look_up(packet.count);
    packet.near.count = 0;
    for (unsigned lane = 0; lane < packet.count; lane += group_size) {
        packet.watched[lane / group_size] = broad_phase.near_watched(watch, lane);
        packet.near.count += append(&packet.near.lanes[packet.near.count], lane_numbers,
                                    broad_phase.near_bounded(lane) & group_below(packet.count - lane), lane);
    }
}

template <Simd>
CAROM_SIMD_ENTRY void sweep_triangles(const Stage& stage, const Mask* masks, CastPacket& packet) {
    for (unsigned first = 0; first < packet.near.count; first += RayPacket::capacity) {
        const unsigned count = std::min(packet.near.count - first, RayPacket::capacity);
        TriangleSweeper(stage, packet.near.all().subspan(first, count), masks, packet).run();
    }
}

template <Simd>
CAROM_SIMD_ENTRY void list_hits(CastPacket& packet) {
    packet.hit.count = 0;
    for (unsigned lane = 0; lane < packet.count; lane += Doubles::size)
        list(packet.hit, packet, lane, load(&packet.fraction[lane]) < 1.0);
}

template <Simd>
CAROM_SIMD_ENTRY void resolve_packet(const Stage& stage, CastPacket& packet) {
    const Doubles end(stage.duration);
    packet.bounced.count = packet.unusual.count = packet.finished.count = 0;
    for (unsigned lane = 0; lane < packet.count; lane += Doubles::size) {
        const Doubles time = load(&packet.time[lane]), radius = load(&packet.radius[lane]);
        const Conditions hit = load(&packet.fraction[lane]) < 1.0;
        const Doubles fraction = select(hit, load(&packet.fraction[lane]), Doubles(1.0));
        const Doubles delay = fraction * (end - time);
        const Points position = load(packet.position, lane) + load(packet.move, lane) * fraction;
        const Points start = load(packet.velocity, lane);
        const Points acceleration = stage.drag > 0
                                        ? stage.fall(0).initial_acceleration(start) * load(&packet.mean_ratio[lane])
                                        : cast<Doubles>(stage.gravity);
        const Points velocity = start + acceleration * delay;
        const Points normal = load(packet.normal, lane), point = position - normal * load(&packet.reach[lane]);
        const Doubles approach = -dot(velocity, normal), restitution = load(&packet.restitution[lane]);

        const Conditions plain =
            (load(&packet.plain[lane]) > 0.0) & is_simple_bounce(stage, point, velocity, approach, delay, radius);
        const Conditions unusual =
            (hit & ~plain) | conditions_of(packet.watched[lane / group_size] >> lane % group_size);
        const Conditions bounced = hit & ~unusual;
        const Doubles later = select(unusual, time, time_after(time, delay, end));
        list(packet.bounced, packet, lane, bounced);
        list(packet.unusual, packet, lane, unusual);
        list(packet.finished, packet, lane, later == end);

        const ImpactBody<Doubles> body{1.0 / load(&packet.mass[lane]), radius, load(packet.spin, lane)};
        const Doubles friction = select(bounced, load(&packet.friction[lane]), Doubles(0.0));
        const auto [change, spin, impulse] =
            body.rebound(impact_impulse(velocity, normal, restitution, friction, body), normal);
        const Points chord = load(packet.chord_velocity, lane);

        put(packet.time, lane, later);
        put(packet.contacts, lane, load(&packet.contacts[lane]) + select(unusual, Doubles(0.0), Doubles(1.0)));
        put(packet.position, lane, select(unusual, load(packet.position, lane), position));
        put(packet.velocity, lane, select(unusual, start, select(hit, velocity + change, velocity)));
        put(packet.chord_velocity, lane, select(bounced, chord + change, chord));
        put(packet.spin, lane, spin);
        put(packet.point, lane, point);
        if (stage.measures_load) {
            put(packet.incoming, lane, velocity);
            put(packet.rim, lane, body.spin * radius);
            put(packet.measures_load, lane, select(bounced, load(&packet.measures_load[lane]), Doubles(0.0)));
        }
        put(packet.approach, lane, approach);
        put(packet.impulse, lane, impulse);
    }
}

template <Simd>
CAROM_SIMD_ENTRY void gather_impacts(const CastPacket& packet, ImpactBatch& impacts) {
    unsigned count = impacts.count;
    for (unsigned lane = 0; lane < packet.count; lane += Doubles::size) {
        const unsigned bits = bits_of(load(&packet.measures_load[lane]) != 0.0) & lanes_below(packet.count - lane);
        if (bits == 0) continue;
        const ImpactLoad<Doubles> terms(load(&packet.mass[lane]), load(packet.normal, lane),
                                        load(packet.incoming, lane), load(packet.rim, lane),
                                        load(packet.velocity, lane));
        const Points moment = cross(load(packet.point, lane), terms.impulse);
        const auto add = [&](std::size_t place, Doubles values) {
            append(&impacts.amounts[place - entry::impulse][count], ExactSum::fit(values), bits);
        };
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; ++axis) {
            add(entry::impulse + axis, terms.impulse[axis]);
            add(entry::moment + axis, moment[axis]);
        }
        add(entry::push, terms.push);
        add(entry::cutting, terms.cutting);
        append(&impacts.collider[count], load(&packet.collider[lane]), bits);
        append(&impacts.feature[count], load(&packet.feature[lane]), bits);
        count += unsigned(__builtin_popcount(bits));
    }
    impacts.count = count;
}

template <Simd>
CAROM_SIMD_ENTRY void compact_packet(const Stage& stage, CastPacket& packet) {
    unsigned count = 0;
    for (unsigned lane = 0; lane < packet.count; lane += Doubles::size) {
        const unsigned unfinished =
            bits_of(load(&packet.time[lane]) < stage.duration) & lanes_below(packet.count - lane);
        packet.for_state_columns(
            [&](CastPacket::Column& column) { append(&column[count], load(&column[lane]), unfinished); });
        count += unsigned(__builtin_popcount(unfinished));
    }
    packet.count = count;
}

CAROM_SIMD_KERNEL(sweep_planes);
CAROM_SIMD_KERNEL(sweep_triangles);
CAROM_SIMD_KERNEL(list_hits);
CAROM_SIMD_KERNEL(resolve_packet);
CAROM_SIMD_KERNEL(gather_impacts);
CAROM_SIMD_KERNEL(compact_packet);

}  // namespace carom::engine
