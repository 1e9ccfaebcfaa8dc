#pragma once

#include "sim/src/contact/pair_impact.hpp"
#include "sim/src/toi/joint_flight.hpp"
#include "sim/src/toi/segment_log.hpp"

// The events in flight that involve a clump or a joint. Each function takes its particles to the event and sets them on
// their next chords. If impacts cannot describe the contact, it returns how soon the contact solver must take it, and
// otherwise infinity.
namespace carom::engine {

/// A ball or a clump in an event.
struct RigidSide : PairSide<SegmentLog> {
    ClumpFlight* clump;  ///< None for a ball or a point.

    [[nodiscard]] FlyingSpheres spheres() const { return {ball, state, clump}; }
};

/// The end of a chord: of a clump, or of any particle on a collider that has a joint. See `finish_chord`.
[[nodiscard]] double finish_rigid_chord(const Stage& stage, RigidSide side, std::span<JointFlight> joints);

/// The touch of two particles, of which one or both are clumps. `a` has the lower id. See `collide`.
[[nodiscard]] double collide_clumps(const Stage& stage, RigidSide a, RigidSide b, double time);

}  // namespace carom::engine
