#pragma once

#include <span>

#include "sim/src/ballistic/cast_packet.hpp"
#include "sim/src/colliders/collision_world.hpp"
#include "sim/src/colliders/query_batch.hpp"
#include "sim/src/contact/stage_ends.hpp"
#include "sim/src/measure/event_buffer.hpp"

namespace carom::engine {

/// Takes particles that ignore each other through a run of whole steps. Each block of them goes through all the steps
/// while it is in cache.
class BallisticStepper {
public:
    void step(std::span<const StageStore> steps, const RemovalRules& removal, const ParticlesView& particles,
              EventBuffers& event_buffers, const Workers& workers);

private:
    /// One thread's.
    struct Scratch {
        CastPacket packet;
        QueryBatch batch;
    };

    std::vector<Scratch> scratches_;
};

}  // namespace carom::engine
