// Runs the solver, and turns its result into chords, events and bonds.
#include "carom/sim/cpu/bed.hpp"

#include <atomic>
#include <utility>

#include "carom/sim/flight/departure.hpp"

namespace carom::engine {
namespace {

/// One contact's lane of the solver.
struct Solved {
    const ContactGroup& group;
    unsigned lane;

    Solved(const SolverTile& tile, std::uint32_t place)
        : group(tile.groups[place / group_size]), lane(place % group_size) {}

    [[nodiscard]] std::uint32_t a() const { return body_at(group.a[lane]); }
    [[nodiscard]] std::uint32_t b() const { return body_at(group.b[lane]); }
    [[nodiscard]] Vec3f get(const Lanes (&lanes)[3]) const { return {lanes[0][lane], lanes[1][lane], lanes[2][lane]}; }
    [[nodiscard]] bool loaded() const { return group.load[lane] > 0; }

    /// A lasting contact begins with a load, and ends with a gap, so that one whose load flickers does not.
    [[nodiscard]] bool lasts(bool lasted) const {
        const auto linger = float(tolerance::pair_linger / tolerance::slop) * group.slop[lane];
        return lasted ? group.gap[lane] <= linger : loaded() && group.gap[lane] <= linger / 2;
    }
};

void mark(bool& flag) { std::atomic_ref(flag).store(true, std::memory_order_relaxed); }

/// A `rest` or `leave` event of a pair, from a bond that the particle in `slot` holds.
Event pair_event(const Stage& stage, EventKind kind, const ParticlesView& particles, std::size_t slot,
                 const BondState& bond) {
    const Vec3d normal = normalized(cast<double>(bond.normal));
    const ParticleId id = particles.id[slot];
    return {stage.start,
            kind,
            true,
            std::min(id, bond.other),
            std::max(id, bond.other),
            no_feature,
            particles.position_at(slot) - normal * particles.radius[slot],
            id < bond.other ? normal : -normal};
}

}  // namespace

void Bed::solve(const Context& context) {
    const Stage& stage = context.stage;
    const Fall fall = stage.fall(stage.duration / sub_steps);
    const double pull = fall.gain * stage.duration / sub_steps;
    const SubStep step{float(stage.duration / sub_steps),
                       cast<float>(stage.gravity * pull),
                       float(stage.drag * pull),
                       float(stage.push_out_speed(0)),
                       float(tolerance::push_out / tolerance::slop / stage.dt),
                       float(0.1 / stage.duration)};
    set_scales(context);
    solver_.run(bodies_.all(), slots_.size(), tiles_, step, sub_steps, context.workers);

    outcomes_.assign(slots_.size(), {});
    context.workers.for_each(tiles_.size(), [&](std::size_t tile) { judge_links(context, tile); });
    end_bonds(context);
    std::uint32_t count = 0;
    for (Ledger& ledger : ledgers_) count += std::exchange(ledger.bonds, count);
    new_bonds_.resize(count);
    context.workers.for_each(tiles_.size(), [&](std::size_t tile) {
        write_bonds(context, tile);
        log_blows(context, tile);
        report_loads(context, tile);
    });
    context.bonds.states.swap(new_bonds_);
}

/// Finds which particles were carried, and which contacts are to be remembered.
void Bed::judge_links(const Context& context, std::size_t tile) {
    Ledger& ledger = ledgers_[tile];
    std::size_t kept = 0;
    for (const Link& link : ledger.links) {
        const Solved contact(tiles_[tile], link.place);
        const bool pair = link.tag.collider == no_index;
        const bool lasts = pair && contact.lasts(link.bond != no_index && context.bonds.states[link.bond].lasting);
        if (pair && contact.group.peak[contact.lane] > 0)
            mark(outcomes_[contact.a()].carried), mark(outcomes_[contact.b()].carried);
        if (lasts) mark(outcomes_[contact.a()].touches), mark(outcomes_[contact.b()].touches);
        if (lasts && link.bond != no_index) bond_used_[link.bond] = 1;
        if (lasts || contact.loaded()) ledger.links[kept++] = link;
    }
    ledger.links.resize(kept);
    ledger.bonds = std::uint32_t(kept);
}

/// Logs the end of each lasting contact that has not been carried on.
void Bed::end_bonds(const Context& context) {
    const ParticlesView& particles = context.particles;
    context.workers.for_ranges(particles.size, 2048, [&](std::size_t first, std::size_t end) {
        Journal& journal = context.journals.mine(context.workers);
        for (std::size_t slot = first; slot < end; ++slot) {
            const BondRange range = std::exchange(particles.bonds[slot], {});
            for (std::uint32_t index = range.first; index < range.first + range.count; ++index) {
                if (bond_used_[index] != 0 || !context.bonds.states[index].lasting) continue;
                journal.add(pair_event(context.stage, EventKind::leave, particles, slot, context.bonds.states[index]));
            }
        }
    });
}

/// Remembers a tile's contacts, and logs those that have begun to last.
void Bed::write_bonds(const Context& context, std::size_t tile) {
    const auto& [stage, particles, bonds, journals, workers] = context;
    Journal& journal = journals.mine(workers);
    const double per_time = sub_steps / stage.duration;
    std::uint32_t index = ledgers_[tile].bonds;
    for (const Link& link : ledgers_[tile].links) {
        const Solved contact(tiles_[tile], link.place);
        const std::uint32_t slot = slots_[contact.a()];
        const bool pair = link.tag.collider == no_index;
        const bool lasted = link.bond != no_index && bonds.states[link.bond].lasting;
        const double force = inertia(particles, slot) * contact.group.share_a[contact.lane] * per_time;
        const auto force_of = [&](const Vec3f& impulse) { return cast<float>(cast<double>(impulse) * force); };
        const SolverTile& solved = tiles_[tile];
        const BondState& bond = new_bonds_[index] = {
            pair ? particles.id[slots_[contact.b()]] : link.tag.collider,
            pair,
            pair && contact.lasts(lasted),
            contact.get(contact.group.normal),
            float(contact.group.load[contact.lane] * force),
            force_of(contact.get(contact.group.grip)),
            solved.rolling.size() > 0 ? force_of(contact.get(solved.rolling[link.place / group_size].roll)) : Vec3f{}};
        BondRange& range = particles.bonds[slot];
        if (range.count++ == 0) range.first = index;
        ++index;

        if (bond.lasting && !lasted) journal.add(pair_event(stage, EventKind::rest, particles, slot, bond));
        if (pair || !outcomes_[contact.a()].carried || !contact.lasts(false)) continue;
        const Ball ball = particles.ball_at(slot);
        const Vec3d normal = normalized(cast<double>(bond.normal));
        const Vec3d point = particles.position_at(slot) - normal * ball.radius;
        ParticleLog<Journal>{journal, particles.supports[slot]}(
            collider_event(stage, EventKind::rest, ball, 0, link.tag, point, normal));
    }
}

Flight Bed::flight(const Stage& stage, const ParticlesView& particles, std::uint32_t slot) const {
    const std::uint32_t index = body_of_[slot];
    const SolverBody& body = bodies_[index];
    const Ball ball = particles.ball_at(slot);
    Flight flight = standing(stage, particles, slot);
    const Margins margins(stage, ball, flight.position);
    flight.chord = cast<double>(body.travel) * (1 / stage.duration);
    flight.velocity = cast<double>(body.velocity);
    flight.spin = ball.radius > 0 ? cast<double>(body.rim) * (1 / ball.radius) : Vec3d{};
    flight.guard = margins.guard(wall_distances_[index], max(tolerance::give * ball.radius, margins.slack));
    flight.gait = Gait::bedded;
    if (stage.wraps()) wrap(stage, flight);
    return flight;
}

}  // namespace carom::engine
