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
class Solo {
public:
    void fly(std::span<const StageStore> steps, const Cull& cull, const ParticlesView& particles, Journals& journals,
             const Workers& workers);

private:
    /// One thread's.
    struct Desk {
        Volley volley;
        Bundle bundle;
    };

    std::vector<Desk> desks_;
};

}  // namespace carom::engine
