#pragma once

#include "collision/src/queries.hpp"
#include "sim/src/ballistic/integrate.hpp"
#include "sim/src/measure/impact_batch.hpp"

// Particles in free flight, one to a lane, taken from chord to chord by vector code. It does the common case alone, a
// brisk bounce off a plain, fixed collider, with the formulas and so the bits of a `ParticleState`, and hands back the
// rest.
namespace carom::engine {

struct CastPacket {
    static constexpr unsigned capacity = 2 * RayPacket::capacity;

    using Column = std::array<double, capacity + group_size>;
    using Vectors = std::array<Column, 3>;

    /// Some of the lanes, in order.
    struct List {
        std::array<std::uint32_t, capacity + group_size> lanes;
        unsigned count;

        [[nodiscard]] std::span<const std::uint32_t> all() const { return {lanes.data(), count}; }
    };

    [[nodiscard]] static Vec3d get(const Vectors& columns, unsigned lane) {
        return {columns[0][lane], columns[1][lane], columns[2][lane]};
    }
    static void put(Vectors& columns, unsigned lane, const Vec3d& value) {
        for (int axis = 0; axis < 3; ++axis) columns[axis][lane] = value[axis];
    }

    // The flights. Whole numbers are held as doubles, to move with the rest.
    unsigned count = 0;
    alignas(64) Vectors position, chord_velocity, velocity;
    Column time, radius, slot, contacts;

    // This round's sweeps.
    Vectors move, normal;
    Column reach, tolerance, fraction, collider, feature;
    Column restitution, friction;  ///< For a hit that is not plain, the restitution is negative.
    Column gain;                   ///< Of its `FreeFall`, if there is drag.
    Column mass;
    Vectors spin;              ///< If there is friction.
    Column approach, impulse;  ///< Of a bounce.
    Vectors point;
    // Only if the stage `measures_load`.
    Vectors incoming;      ///< The velocity before a bounce.
    Column measures_load;  ///< 1 for a hit on a surface that does, and after the landing only if it was a bounce.

    std::array<unsigned, capacity / group_size> watched;  ///< Bits for chords that come near a prop or a periodic face.
    List near, hit, bounced, unusual, finished;

    template <typename Visit>
    void for_flight_columns(const Visit& visit) {
        for (Vectors* vectors : {&position, &chord_velocity, &velocity}) {
            for (Column& column : *vectors) visit(column);
        }
        for (Column* column : {&time, &radius, &slot, &contacts}) visit(*column);
    }

    [[nodiscard]] Cast cast_at(unsigned lane) const {
        return {get(position, lane), get(move, lane), reach[lane], tolerance[lane]};
    }
    [[nodiscard]] TaggedHit hit_at(unsigned lane) const {
        return {{fraction[lane], get(normal, lane)}, {ColliderId(collider[lane]), std::int32_t(feature[lane])}};
    }
    void set_hit(unsigned lane, const TaggedHit& first) {
        fraction[lane] = first.fraction;
        put(normal, lane, first.normal);
        collider[lane] = first.tag.collider;
        feature[lane] = first.tag.feature;
    }
};

/// Sweeps each lane against the fixed body's planes, and lists those that come `near` the rest of it.
template <Simd>
void sweep_planes(const Stage& stage, const WatchedVolumes& watch, CastPacket& packet);

/// Improves the hits of some lanes by the fixed body's triangles. `masks` are by slot.
template <Simd>
void sweep_triangles(const Stage& stage, std::span<const std::uint32_t> lanes, const Mask* masks, CastPacket& packet);

/// Lists the lanes that have `hit` something.
template <Simd>
void list_hits(CastPacket& packet);

/// Takes each lane to its stop, and bounces it. Lists those that `bounced`, those that `finished` the stage, and those
/// that are too `unusual` and were left as they were.
template <Simd>
void resolve_packet(const Stage& stage, CastPacket& packet);

/// Adds the bounces off colliders that measure their load.
template <Simd>
void gather_impacts(const CastPacket& packet, ImpactBatch& impacts);
static_assert(CastPacket::capacity <= ImpactBatch::most_at_once);

/// Closes the gaps left by the lanes whose time is no longer short of the stage's end.
template <Simd>
void compact_packet(const Stage& stage, CastPacket& packet);

}  // namespace carom::engine
