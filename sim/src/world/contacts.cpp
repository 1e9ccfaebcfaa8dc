// Lists a world's lasting contacts with their forces.
#include <algorithm>

#include "sim/src/contact/stage_ends.hpp"
#include "sim/src/world/state.hpp"

namespace carom {
namespace {

void list_bonds(const Bonds& bonds, const ParticlesView& particles, std::size_t slot, std::vector<Contact>& contacts) {
    const ParticleId id = particles.id[slot];
    const bool bedded = (particles.status[slot] & status::bedded) != 0;
    for (const BondState& bond : bonds.of(particles, slot)) {
        if (bond.load <= 0 || bond.brace || (!bond.pair && !bedded)) continue;
        const Vec3d normal = normalized(cast<double>(bond.normal));
        const Vec3d point = particles.position_at(slot) - normal * particles.radius[slot];
        const Vec3d force = normal * double(bond.load) + cast<double>(bond.grip);
        contacts.push_back(!bond.pair || id < bond.other ? Contact{bond.pair, id, bond.other, point, normal, force}
                                                         : Contact{true, bond.other, id, point, -normal, -force});
    }
}

/// Nothing is stored of a particle that only colliders carry, so this works out its next chord and reads that.
void list_supports(const Stage& stage, const ParticlesView& particles, std::size_t slot,
                   std::vector<Contact>& contacts) {
    const Ball ball = particles.ball_at(slot);
    Flight flight = standing(stage, particles, slot);
    const NearSet near = touching_surfaces(stage, ball, flight);
    Support support(stage, ball, flight, near);
    auto ignore = [](const auto& /*report*/) {};
    support.carry(ignore);
    support.visit_forces([&](const TaggedNearest& surface, const Vec3d& force) {
        contacts.push_back(
            {false, ball.id, surface.tag.collider, surface.foot(flight.position), surface.normal, force});
    });
}

}  // namespace

std::vector<Contact> World::contacts() const {
    const State& state = *state_;
    const double from = state.now().start;
    StageStore next;
    state.scenery.trace(state.settings, from, state.time_at(state.steps + 1), state.settings.dt, next);

    const ParticlesView particles = state.particles.peek();
    std::vector<Contact> contacts;
    for (const std::uint32_t slot : state.slots_by_id()) {
        list_bonds(state.bonds, particles, slot, contacts);
        if ((particles.status[slot] & status::bedded) == 0 && !particles.supports[slot].empty()) {
            list_supports(next.stage, particles, slot, contacts);
        }
    }
    std::ranges::stable_sort(
        contacts, {}, [](const Contact& contact) { return std::tuple(contact.particle, contact.pair, contact.other); });
    return contacts;
}

}  // namespace carom
