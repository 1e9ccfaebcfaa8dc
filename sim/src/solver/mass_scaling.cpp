// Sweeps cannot pass a great weight through a light grain, which then sinks into its load. So a grain that is heavily
// loaded or deeply squeezed gets more inertia. Its weight stays, and with that every force at rest.
#include <map>
#include <utility>

#include "sim/src/solver/contact_solver.hpp"

namespace carom::engine {
namespace {

/// An overlap, over the radius, from which a grain gains inertia.
constexpr double deep = 6 * tolerance::slop;

/// What a grain keeps of its inertia for the next stage. Without that, loads and inertias would chase each other.
constexpr double fading = 0.97;

struct Need {
    std::uint32_t body = 0;
    double inertia = 0;
    Vec3d frame{};  ///< The velocity of the pair that causes it, which the added inertia is to have.
};

/// A particle's inertia over its mass in the last stage.
double last_ratio(const Bonds& bonds, const Identity& holder) {
    // A brace comes first in its run.
    const bool braced = holder.bonds.count > 0 && bonds.states[holder.bonds.first].brace;
    return braced ? bonds.states[holder.bonds.first].load : 1;
}

/// The load of the bond that one particle holds with another, or 0.
double load_between(const Bonds& bonds, const Identity& holder, const Identity& other) {
    for (const BondState& bond : bonds.of(holder.bonds)) {
        if (bond.pair && bond.other == other.id) return bond.load;
    }
    return 0;
}

}  // namespace

void Bed::brace_light_members(const Context& context, const Census& census) {
    for (Ledger& ledger : ledgers_) ledger.braces.clear();
    if (census.heaviest <= 200 * census.lightest) return;
    const Stage& stage = context.stage;
    // The load that a unit of mass and of radius bears unaided. At the default step, that is 120 times a 1 cm grain's
    // weight.
    const double bearing = 2 / square(stage.duration);
    std::vector<std::vector<Need>> needs(tiles_.size());
    const auto need = [&](std::size_t tile, std::uint32_t body, double ratio, const Vec3d& frame) {
        const double mass = members_[body].inertia, inertia = min(mass * ratio, census.heaviest / 40);
        if (inertia > mass) needs[tile].push_back({body, inertia, frame});
    };

    std::vector<std::uint8_t> strained(size_);
    context.workers.for_each(tiles_.size(), [&](std::size_t tile) {
        const auto least = float(bearing * census.lightest * census.smallest_leaning);
        for (std::uint32_t body = first_of(tile); body < end_of(tile); ++body) {
            need(tile, body, last_ratio(context.bonds, identities_[body]) * fading, members_[body].velocity);
            for (const BondState& bond : context.bonds.of(identities_[body].bonds)) {
                strained[body] |= std::uint8_t(bond.load > least && !bond.brace);
            }
        }
    });
    context.workers.for_each(tiles_.size(), [&](std::size_t tile) {
        const BodyPairs& pairs = ledgers_[tile].near;
        for (std::uint32_t pair = 0; pair < pairs.size; ++pair) {
            const std::uint32_t a = body_at(pairs.a[pair]), b = body_at(pairs.b[pair]);
            Vec3d offset = members_[a].position - members_[b].position;
            if (stage.wraps()) offset = stage.nearest_image(offset);
            const double reach = members_[a].radius + members_[b].radius;
            const double size = pair_size(members_[a].radius, members_[b].radius);
            if (length_squared(offset) >= square(reach - deep * size) && (strained[a] | strained[b]) == 0) continue;

            const double load = load_between(context.bonds, identities_[a], identities_[b]) +
                                load_between(context.bonds, identities_[b], identities_[a]);
            const double squeeze = square(square(square(square(max(reach - length(offset), 0.0) / (deep * size)))));
            const Vec3d frame = lerp(members_[a].velocity, members_[b].velocity,
                                     members_[b].inertia / (members_[a].inertia + members_[b].inertia));
            for (const std::uint32_t body : {a, b}) {
                const double strain = load / (bearing * size * members_[body].inertia);
                need(tile, body, max(squeeze, strain * min(strain, 30.0)), frame);
            }
        }
    });

    std::map<std::uint32_t, Need> greatest;
    for (const std::vector<Need>& list : needs) {
        for (const Need& item : list) {
            if (item.inertia > greatest[item.body].inertia) greatest[item.body] = item;
        }
    }
    for (const auto& [body, item] : greatest) {
        Member& member = members_[body];
        const double own = std::exchange(member.inertia, item.inertia) / item.inertia;
        // Added inertia must bring no energy with it.
        const double slowed = sqrt(min(own * last_ratio(context.bonds, identities_[body]), 1.0));
        bodies_[body].velocity = cast<float>(lerp(item.frame, member.velocity, slowed));
        bodies_[body].rim *= float(slowed);
        bodies_[body].buoyed = float(1 - own);
        ledgers_[body / SolverTile::size].braces.emplace_back(body, float(min(1 / own, 1e30)));
    }
}

}  // namespace carom::engine
