#include "carom/io/event_filter.hpp"

namespace carom {

bool Party::is_particle(ParticleId particle, std::span<const IdRange> groups) const {
    switch (kind) {
        case Kind::anything:
            return true;
        case Kind::particle:
            return particle == id;
        case Kind::group:
            return id < groups.size() && groups[id].contains(particle);
        case Kind::collider:
            break;
    }
    return false;
}

bool EventFilter::matches(const Event& event, std::span<const IdRange> groups) const {
    if ((kinds & bit(event.kind)) == 0) return false;
    if (event.time < after || event.time > before || abs(event.speed) < min_speed) return false;
    if (event.pair) {
        return (particle.is_particle(event.particle, groups) && other.is_particle(event.other, groups)) ||
               (particle.is_particle(event.other, groups) && other.is_particle(event.particle, groups));
    }
    return particle.is_particle(event.particle, groups) &&
           (other.kind == Party::Kind::anything || other == Party{Party::Kind::collider, event.other});
}

}  // namespace carom
