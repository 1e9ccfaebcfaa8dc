#pragma once

#include "sim/src/measure/event_buffer.hpp"

namespace carom::engine {

struct Stage;

/// A sweep finds only what a particle moves toward. This checks the `pending` particles that have been born, and
/// absorbs those that lie in an absorber or touch one at the start of the stage. Returns whether any has gone.
[[nodiscard]] bool absorb_pending(const Stage& stage, const ParticlesView& particles, EventBuffers& event_buffers,
                                  const Workers& workers);

}  // namespace carom::engine
