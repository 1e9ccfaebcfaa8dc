#include "carom/io/event_filter.hpp"

namespace carom {

bool Participant::is_particle(ParticleId particle, std::span<const IdRange> named_sets) const {
    switch (kind) {
        case Kind::anything:
            return true;
        case Kind::particle:
            return particle == id;
        case Kind::named_set:
            return id < named_sets.size() && named_sets[id].contains(particle);
        case Kind::collider:
            break;
    }
    return false;
}

bool EventFilter::matches(const Event& event, std::span<const IdRange> named_sets) const {
    if ((kinds & bit(event.kind)) == 0) return false;
    if (event.time < after || event.time > before || abs(event.speed) < min_speed) return false;
    if (event.pair) {
        return (particle.is_particle(event.particle, named_sets) && other.is_particle(event.other, named_sets)) ||
               (particle.is_particle(event.other, named_sets) && other.is_particle(event.particle, named_sets));
    }
    return particle.is_particle(event.particle, named_sets) &&
           (other.kind == Participant::Kind::anything ||
            other == Participant{Participant::Kind::collider, event.other});
}

}  // namespace carom
