#pragma once

#include "collision/src/queries.hpp"
#include "sim/src/colliders/broad_phase.hpp"
#include "sim/src/measure/sums.hpp"

// Particles in free flight, one to a lane, which SIMD code takes from chord to chord. It handles only the common case,
// a simple bounce off a plain, static collider, and gets the same bits as the scalar code, which handles the rest.
namespace carom::engine {

struct CastPacket {
    static constexpr unsigned capacity = 2 * RayPacket::capacity;

    using Column = std::array<double, capacity + group_size>;

    struct Vectors : std::array<Column, 3> {
        [[nodiscard]] Vec3d get(unsigned lane) const { return {at(0)[lane], at(1)[lane], at(2)[lane]}; }
        void set(unsigned lane, const Vec3d& value) {
            for (int axis = 0; axis < 3; ++axis) (*this)[axis][lane] = value[axis];
        }
    };

    /// Some of the lanes, in order.
    struct List {
        std::array<std::uint32_t, capacity + group_size> lanes;
        unsigned count;

        [[nodiscard]] std::span<const std::uint32_t> all() const { return {lanes.data(), count}; }
    };

    // The particles' states. Whole numbers are held as doubles, so that the same code compacts every column.
    unsigned count = 0;
    alignas(64) Vectors position, chord_velocity, velocity;
    Column time, radius, slot, contacts;

    // The sweep of each particle's present chord, and its outcome.
    Vectors move, normal;
    Column reach, tolerance, fraction, collider, feature;
    Column plain;  ///< 1 for a hit on a surface that is `SurfaceProperties::plain`.
    Column restitution, friction;
    Column mean_ratio;  ///< `FreeFall::mean_ratio` up to the hit, if there is drag.
    Column mass;
    Vectors spin;              ///< If there is friction.
    Column approach, impulse;  ///< Of a bounce.
    Vectors point;
    // Only if the stage `measures_load`.
    Vectors incoming, rim;  ///< The velocity, and the spin times the radius, before a bounce.
    Column measures_load;  ///< 1 for a hit on a gauged surface. `resolve_packet` clears it unless the particle bounces.

    std::array<unsigned, capacity / group_size> watched;  ///< One bit a lane, set if it is near a `WatchedVolumes`.
    List near, hit, bounced, unusual, finished;

    template <typename Visit>
    void for_state_columns(const Visit& visit) {
        for (Vectors* vectors : {&position, &chord_velocity, &velocity}) {
            for (Column& column : *vectors) visit(column);
        }
        for (Column* column : {&time, &radius, &slot, &contacts}) visit(*column);
    }

    [[nodiscard]] Cast cast_at(unsigned lane) const {
        return {position.get(lane), move.get(lane), reach[lane], tolerance[lane]};
    }
    [[nodiscard]] TaggedHit hit_at(unsigned lane) const {
        return {{fraction[lane], normal.get(lane)}, {ColliderId(collider[lane]), std::int32_t(feature[lane])}};
    }
    void set_hit(unsigned lane, const TaggedHit& first) {
        fraction[lane] = first.fraction;
        normal.set(lane, first.normal);
        collider[lane] = first.tag.collider;
        feature[lane] = first.tag.feature;
    }
};

/// Sweeps each lane against the static planes, and lists those that come `near` the other static geometry.
template <Simd>
void sweep_planes(const Stage& stage, const WatchedVolumes& watch, CastPacket& packet);

/// Sweeps the `near` lanes against the static triangles, and keeps the earlier hits. `masks` is indexed by slot.
template <Simd>
void sweep_triangles(const Stage& stage, const Mask* masks, CastPacket& packet);

/// Lists the lanes that have `hit` something.
template <Simd>
void list_hits(CastPacket& packet);

/// Takes each lane to the end of its chord, and bounces it. Lists those that `bounced`, those that `finished` the
/// stage, and the `unusual` ones, which it leaves unchanged for the scalar code.
template <Simd>
void resolve_packet(const Stage& stage, CastPacket& packet);

/// Appends the loads of the bounces off gauged colliders.
template <Simd>
void gather_impacts(const CastPacket& packet, ImpactBatch& impacts);
static_assert(CastPacket::capacity <= ImpactBatch::most_at_once);

/// Removes the lanes whose time has reached the end of the stage.
template <Simd>
void compact_packet(const Stage& stage, CastPacket& packet);

}  // namespace carom::engine
