#pragma once

#include <span>

#include "sim/src/ballistic/cast_packet.hpp"
#include "sim/src/colliders/collision_world.hpp"
#include "sim/src/colliders/query_batch.hpp"
#include "sim/src/contact/stage_ends.hpp"
#include "sim/src/measure/event_buffer.hpp"

namespace carom::engine {

/// Runs the broad phase for the slots from `first`, a multiple of the group size, to `end`, and integrates those
/// particles that can touch nothing. Lists the slots of the others that must be stepped in `busy`, and counts them.
template <Simd>
std::size_t integrate_clear(const Stage& stage, const WatchedVolumes& watch, const ParticlesView& particles,
                            std::size_t first, std::size_t end, std::uint32_t* busy);

/// Takes particles that ignore each other through a run of whole steps. Each block of particles goes through all the
/// steps while it is in the cache.
class BallisticStepper {
public:
    void step(std::span<const StageStore> steps, const RemovalRules& removal, const ParticlesView& particles,
              EventBuffers& event_buffers, const Workers& workers);

private:
    struct Scratch {
        CastPacket packet;
        QueryBatch batch;
    };

    std::vector<Scratch> scratches_;  ///< By thread.
};

}  // namespace carom::engine
