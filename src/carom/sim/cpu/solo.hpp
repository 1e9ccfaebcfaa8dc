#pragma once

#include <span>

#include "carom/sim/cpu/bundle.hpp"
#include "carom/sim/cpu/journal.hpp"
#include "carom/sim/cpu/volley.hpp"
#include "carom/sim/flight/departure.hpp"
#include "carom/sim/scenery/scenery.hpp"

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
