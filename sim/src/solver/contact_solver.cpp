// Runs the solver, and turns its result into chords, events and bonds.
#include "sim/src/solver/contact_solver.hpp"

#include <atomic>
#include <utility>

namespace carom::engine {
namespace {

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
    const auto watch = [&](std::size_t tile) { watch_pairs(context, tile); };
    const auto judge = [&](std::size_t tile) { judge_contacts(tile); };
    solve_tiles(bodies_.data(), histories_.all(), tiles_, step, sub_steps,
                {Callback<std::size_t>::to(watch), Callback<std::size_t>::to(judge)}, context.workers);

    end_bonds(context);
    std::uint32_t count = 0;
    for (Ledger& ledger : ledgers_) count += std::exchange(ledger.bonds, count);
    context.bonds.reset(count);
    context.workers.for_each(tiles_.size(), [&](std::size_t tile) {
        write_bonds(context, tile);
        log_blows(context, tile);
        report_loads(context, tile);
        store_motions(context, tile);
    });
}

/// Finds which particles were carried, which contacts are to be remembered, and which bonds need no `leave` event.
void Bed::judge_contacts(std::size_t tile) {
    Ledger& ledger = ledgers_[tile];
    ledger.bonds = std::uint32_t(ledger.braces.size());
    for (std::size_t index = 0; GroupNotes & notes : ledger.notes) {
        const ContactGroup& group = tiles_[tile].groups[index++];
        with_simd([&](auto simd) { judge_group<simd()>(group, notes); });
        const auto mark_both = [&](LaneSet lanes, bool Outcome::*flag) {
            for_lanes(lanes & notes.pairs, [&](unsigned lane) {
                mark(outcomes_[body_at(group.a[lane])].*flag);
                mark(outcomes_[body_at(group.b[lane])].*flag);
            });
        };
        mark_both(notes.peaked, &Outcome::carried);
        mark_both(notes.lasts & ~notes.peaked, &Outcome::touches);
        for_lanes(notes.bonded & (notes.lasts | ~notes.lasted),
                  [&](unsigned lane) { partners_[notes.bond[lane]] = no_index; });
        ledger.bonds += unsigned(std::popcount(notes.kept()));
    }
}

/// Logs the end of each lasting contact that has not been carried on, and takes every particle's bonds away.
void Bed::end_bonds(const Context& context) {
    constexpr std::size_t chunk = 2048;
    const ParticlesView& particles = context.particles;
    context.workers.for_ranges(particles.size, chunk, [&](std::size_t first, std::size_t end) {
        Journal& journal = context.journals.mine(context.workers);
        std::array<std::uint32_t, chunk> holders;
        const unsigned count = with_simd([&](auto simd) {
            return find_holders<simd()>(particles.bonds, partners_.data(), std::uint32_t(first), std::uint32_t(end),
                                        holders.data());
        });
        for (const std::uint32_t slot : std::span(holders).first(count)) {
            for (std::uint32_t index = particles.bonds[slot].first;
                 const BondState& bond : context.bonds.of(particles, slot)) {
                if (partners_[index++] != no_index && bond.lasting)
                    journal.add(pair_event(context.stage, EventKind::leave, particles, slot, bond));
            }
        }
        std::fill(particles.bonds + first, particles.bonds + end, BondRange{});
    });
}

/// Remembers a tile's contacts, and logs those that have begun to last.
void Bed::write_bonds(const Context& context, std::size_t tile) {
    const Stage& stage = context.stage;
    const ParticlesView& particles = context.particles;
    const Ledger& ledger = ledgers_[tile];
    const SolverTile& solved = tiles_[tile];
    Journal& journal = context.journals.mine(context.workers);

    // Each body's bonds go in one run.
    std::array<std::uint32_t, SolverTile::size> next{};
    for (const auto& [body, ratio] : ledger.braces) ++next[body % SolverTile::size];
    for (std::size_t group = 0; group < ledger.notes.size(); ++group) {
        for_lanes(ledger.notes[group].kept(), [&](unsigned lane) {
            ++next[body_at(solved.groups[group].a[lane]) % SolverTile::size];
            prefetch(identities_.data() + std::min(body_at(solved.groups[group].b[lane]), size_));
        });
    }
    for (std::uint32_t body = first_of(tile), first = ledger.bonds; body < end_of(tile); ++body) {
        const std::uint32_t count = std::exchange(next[body % SolverTile::size], first);
        context.bonds.prefetch_run(first);
        prefetch(&members_[body]);
        particles.bonds[identities_[body].slot] = {first, count};
        first += count;
    }

    BondState* const bonds = context.bonds.states.data();
    for (const auto& [body, ratio] : ledger.braces)
        bonds[next[body % SolverTile::size]++] = {0, false, false, true, {}, ratio, {}, {}};
    const double per_time = sub_steps / stage.duration;
    const auto write = [&](Place place, std::uint32_t other, bool pair, bool lasting) -> const BondState& {
        const ContactGroup& group = solved.groups[place.group];
        const std::uint32_t body = body_at(group.a[place.lane]);
        const double force = members_[body].inertia * group.share_a[place.lane] * per_time;
        const auto force_of = [&](const Lanes(&impulse)[3]) {
            return cast<float>(cast<double>(vector_at(impulse, place.lane)) * force);
        };
        return bonds[next[body % SolverTile::size]++] = {other,
                                                         pair,
                                                         lasting,
                                                         false,
                                                         vector_at(group.normal, place.lane),
                                                         float(group.load[place.lane] * force),
                                                         force_of(group.grip),
                                                         rolls_ ? force_of(solved.rolling[place.group].roll) : Vec3f{}};
    };
    for (std::uint32_t index = 0; index < ledger.notes.size(); ++index) {
        if (index + 1 < ledger.notes.size()) prefetch(&solved.groups[index + 1]);
        const GroupNotes notes = ledger.notes[index];
        const ContactGroup& group = solved.groups[index];
        std::array<const BondState*, ContactGroup::width> written;
        for_lanes(notes.kept() & notes.pairs, [&](unsigned lane) {
            written[lane] =
                &write({index, lane}, identities_[body_at(group.b[lane])].id, true, (notes.lasts >> lane & 1) != 0);
        });
        for_lanes(notes.lasts & ~notes.lasted & notes.pairs, [&](unsigned lane) {
            journal.add(pair_event(stage, EventKind::rest, particles, identities_[body_at(group.a[lane])].slot,
                                   *written[lane]));
        });
    }
    for (const auto& [place, tag] : ledger.walls) {
        const GroupNotes& notes = ledger.notes[place.group];
        if ((notes.loaded >> place.lane & 1) == 0) continue;
        const BondState& bond = write(place, tag.collider, false, false);
        const std::uint32_t body = body_at(solved.groups[place.group].a[place.lane]), slot = identities_[body].slot;
        if (!outcomes_[body].carried || (notes.lasts >> place.lane & 1) == 0 ||
            !particles.supports[slot].add(tag.collider))
            continue;
        const Vec3d normal = normalized(cast<double>(bond.normal));
        const Vec3d point = members_[body].position - normal * members_[body].radius;
        journal.add(collider_event(stage, EventKind::rest, particles.ball_at(slot), 0, tag, point, normal));
    }
}

void Bed::store_motions(const Context& context, std::size_t tile) {
    const ParticlesView& particles = context.particles;
    const BedColumns results = columns();
    const double per_time = 1 / context.stage.duration;
    for (std::uint32_t body = first_of(tile); body < end_of(tile); ++body) {
        const std::uint32_t slot = identities_[body].slot;
        if (!outcomes_[body].carried) {
            statuses_[slot] = outcomes_[body].touches ? status::joining : 0;
            continue;
        }
        const double radius = members_[body].radius;
        ParticlesView::put(results.chord, slot, cast<double>(histories_[body].travel) * per_time);
        ParticlesView::put(particles.velocity, slot, cast<double>(bodies_[body].velocity));
        ParticlesView::put(particles.spin, slot, radius > 0 ? cast<double>(bodies_[body].rim) * (1 / radius) : Vec3d{});
        statuses_[slot] = status::bedded | (particles.supports[slot].empty() ? 0 : status::held);
    }
}

}  // namespace carom::engine
