#include "sim/src/toi/paths.hpp"

#include <bitset>
#include <numeric>

#include "carom/sim/limits.hpp"
#include "sim/src/contact/stage_ends.hpp"
#include "sim/src/particles/free_rotation.hpp"

namespace carom::engine {
namespace {

// The rare cases stay out of line and take copies, so that the usual one can keep a state in registers.
[[gnu::noinline]] Stop search_stop(const Stage& stage, const Chord chord) { return first_stop(stage, chord); }

[[gnu::noinline]] ParticleState advanced_to_end(const Stage& stage, const Ball ball, ParticleState state,
                                                ParticleLog<EventBuffer> log) {
    advance_to_end(stage, ball, state, log);
    return state;
}

/// Only if particles ignore each other can one be born during a step. See `status::pending`.
bool is_unborn(const ParticlesView& particles, std::size_t slot) {
    return (particles.status[slot] & status::pending) != 0;
}

PathSegment& first_of(PathSegment& segment) {
    PathSegment* first = &segment;
    while (first->previous != nullptr) first = first->previous;
    return *first;
}

/// Makes the last segment of a path its only one. An implied first segment does not outlast the window, so in its place
/// one is added to `firsts`.
PathSegment& make_first(PathSegment& last, SegmentPool& firsts) {
    PathSegment& first = first_of(last);
    if (&first == &last) return last;
    PathSegment only{last.horizon, last.ball, last.depth, last.partner, last.state, last.clump};
    only.meets_joint = last.meets_joint;
    if (first.implied) return firsts.add([&] { return only; });
    if (last.clump != nullptr) only.clump = &(*first.clump = *last.clump);
    return first = only;
}

}  // namespace

[[gnu::flatten]] void PathSegment::plan(const Stage& stage) {
    meets_joint = false;
    horizon = state.done(stage) ? -infinity : infinity;
    if (horizon < 0) return;
    const Chord chord = chord_of(stage, ball, state);
    const bool whole = state.until == stage.duration && chord.duration == state.until - state.time;
    if (whole && clump == nullptr && is_trivially_clear(stage, chord.cast)) return;
    const Stop stop = clump != nullptr ? first_stop(stage, spheres()).stop : search_stop(stage, chord);
    if (whole && !stop.hit && stop.delay == chord.duration) return;
    horizon = time_of(state, stop);
    meets_joint =
        stop.hit && stage.surfaces[stop.tag.collider].joint != no_index && state.motion != MotionState::in_island;
}

bool Paths::has_plain_chord(std::uint32_t slot) const {
    if (solved_.moves(slot)) return solved_.is_clear[slot];
    const ParticlesView& all = *particles_;
    return stage_->duration <=
           longest_piece(*stage_, all.velocity_at(slot), all.spin_at(slot), all.arm_speed_at(slot), all.size_at(slot));
}

void Paths::finish_rotation(std::uint32_t slot) const {
    Quatd& orientation = particles_->clumps[slot].orientation;
    if (solved_.moves(slot)) {
        orientation = solved_.orientation[slot];
    } else if (!has_segments(slot) || lasts_[slot]->implied) {
        const Rotation end =
            rotate_freely(particles_->shape_at(slot), {orientation, particles_->spin_at(slot)}, stage_->duration);
        orientation = end.orientation;
        ParticlesView::put(particles_->spin, slot, end.spin);
    }
}

PathSegment& Paths::add_clump(std::uint32_t slot, SegmentPool& pool) const {
    const ClumpState& stored = particles_->clumps[slot];
    ClumpFlight clump{&particles_->shape_at(slot), stored.scale, stored.orientation};
    PathSegment segment{.ball = particles_->ball_at(slot), .state = plain_flight(slot), .clump = &clump};
    if (segment.state.motion == MotionState::free) {
        start_piece(*stage_, segment.state, clump);
    } else {
        const Quatd end = solved_.moves(slot) ? solved_.orientation[slot] : stored.orientation;
        clump.aim(end, stage_->duration);
        clump.orientation = end;
    }
    return pool.add([&] { return segment; });
}

ParticleState Paths::plain_flight(std::uint32_t slot) const {
    ParticleState state = stored_state(*stage_, *particles_, slot);
    if (is_unborn(*particles_, slot)) state.time = min(particles_->born[slot] - stage_->start, stage_->duration);
    if (solved_.moves(slot)) {
        state.chord_velocity = ParticlesView::get(solved_.chord_velocity, slot);
        state.sweep_radius = solved_.sweep_radius[slot];
        state.motion = MotionState::in_island;
    } else if (sleeps(slot)) {
        state.motion = MotionState::asleep;
        state.sweep_radius = 0;
        // `SleepingLoads` reports its weight. An island's is held still if it is hit, since that stage is taken again.
        state.joins_island = particles_->island[slot].sleeping_island != no_index;
        state.loads_reported = stage_->measures_load && !state.joins_island;
        return state;
    } else {
        start_free_flight(*stage_, state);
    }
    state.joins_island = solved_.touches(slot);
    return state;
}

void Paths::begin_stage(const Stage& stage, const ParticlesView& particles, const SolvedMotion& solved,
                        EventBuffers& event_buffers, const Workers& workers) {
    stage_ = &stage;
    particles_ = &particles;
    solved_ = solved;
    swept_spheres_.reset(particles.size + group_size);
    lasts_.reset(particles.size);
    scratches_.resize(workers.count());
    for (Scratch& scratch : scratches_) scratch.firsts.clear();
    const WatchedVolumes watch(stage, false);
    workers.for_ranges(particles.size, CulledCasts::capacity, [&](std::size_t first, std::size_t end) {
        begin_stage(watch, std::uint32_t(first), std::uint32_t(end), event_buffers.mine(workers),
                    scratches_[workers.current()]);
    });
}

[[gnu::flatten]] void Paths::begin_stage(const WatchedVolumes& watch, std::uint32_t first, std::uint32_t end,
                                         EventBuffer& buffer, Scratch& scratch) {
    const Stage& stage = *stage_;
    scratch.batch.release_fresh(stage, *particles_, first, end);
    std::array<std::uint16_t, CulledCasts::capacity / group_size> irregular{};
    Cast* const casts = scratch.batch.reset(end - first).data();
    with_simd([&](auto simd) {
        start_first_chords<simd()>(stage, watch, *particles_, solved_, first, end, swept_spheres_.data(), casts,
                                   irregular.data());
    });
    std::array<std::uint32_t, CulledCasts::capacity> swept;
    std::iota(swept.begin(), swept.end(), 0);
    if (!solved_.empty()) {
        std::size_t count = 0;
        for (std::uint32_t slot = first; slot < end; ++slot) {
            swept[count] = slot - first;
            count += unsigned(!solved_.moves(slot) || !solved_.is_clear[slot]);
        }
        for (std::size_t at = 0; Cast & cast : scratch.batch.reset(count)) cast = casts[swept[at++]];
    }
    const auto obstruct = [&](std::uint32_t at) { irregular[swept[at] / group_size] |= 1U << swept[at] % group_size; };
    scratch.batch.find_obstructed(stage, Callback<std::uint32_t>::to(obstruct));

    for (std::uint32_t slot = first; slot < end && (stage.has_clumps || !stage.particles_collide); ++slot) {
        if (is_unborn(*particles_, slot) || (particles_->is_clump(slot) && !has_plain_chord(slot)))
            irregular[(slot - first) / group_size] |= 1U << (slot - first) % group_size;
    }

    std::fill(&lasts_[first], &lasts_[end], nullptr);
    const auto begin = [&](std::uint32_t slot) {
        if (sleeps(slot)) return;
        const Ball ball = particles_->ball_at(slot);
        const bool is_clump = particles_->is_clump(slot);
        const bool plain = is_clump || solved_.moves(slot) || (particles_->status[slot] & status::supported) == 0;
        PathSegment& segment = is_clump ? add_clump(slot, scratch.firsts) : scratch.firsts.add([&] {
            return PathSegment{
                .ball = ball,
                .state = plain ? plain_flight(slot) : engine::begin_stage(stage, *particles_, slot, ball, buffer)};
        });
        ParticleLog<EventBuffer> log{buffer, particles_->supports[slot]};
        if (plain) wrap(stage, ball, segment.state, log);
        segment.state.joins_island = solved_.touches(slot);
        segment.plan(stage);
        end_with(segment);
    };
    for (std::uint32_t group = 0; group < irregular.size(); ++group)
        for_lanes(irregular[group], [&](unsigned lane) { begin(first + group * group_size + lane); });
}

[[gnu::flatten]] PathSegment& Paths::imply_first(std::uint32_t slot, SegmentPool& spare) {
    if (particles_->is_clump(slot)) {
        lasts_[slot] = &add_clump(slot, spare);
        lasts_[slot]->implied = true;
        return *lasts_[slot];
    }
    return *(lasts_[slot] = &spare.add([&] {
        return PathSegment{.ball = particles_->ball_at(slot), .state = plain_flight(slot), .implied = true};
    }));
}

std::vector<std::uint32_t> Paths::hit_sleepers() const {
    std::vector<std::uint32_t> slots;
    for (std::uint32_t slot = 0; slot < lasts_.size() && solved_.has_sleepers; ++slot) {
        if (has_segments(slot) && !lasts_[slot]->implied && particles_->island[slot].sleeping_island != no_index)
            slots.push_back(slot);
    }
    return slots;
}

void Paths::roll_back() {
    for (PathSegment*& last : lasts_.all()) {
        if (last == nullptr) continue;
        PathSegment& first = first_of(*last);
        first.next = nullptr;
        end_with(first);
        if (first.implied) last = nullptr;
    }
}

void Paths::report(std::uint32_t slot, EventBuffer& buffer) const {
    PathSegment& last = *lasts_[slot];
    if (last.state.contacts > limits::events_per_step) refuse_contacts(last.ball.id);
    buffer.totals.events[std::size_t(EventKind::impact)] += last.impacts;
    const ParticleLog<EventBuffer> log{buffer, particles_->supports[slot]};
    for (const PathSegment* segment = last.has_reports ? first_of(last).next : nullptr; segment != nullptr;
         segment = segment->next) {
        for (const PendingReport* pending = segment->reports; pending != nullptr; pending = pending->next)
            std::visit(log, pending->report);
    }
}

void Paths::commit(EventBuffers& event_buffers, const Workers& workers) {
    workers.for_ranges(lasts_.size(), CulledCasts::capacity, [&](std::size_t first, std::size_t end) {
        EventBuffer& buffer = event_buffers.mine(workers);
        SegmentPool& firsts = scratches_[workers.current()].firsts;
        for (auto slot = std::uint32_t(first); slot < end; ++slot) {
            if (slot + 8 < end && has_segments(slot + 8)) prefetch(slot + 8);
            if (!has_segments(slot)) continue;
            report(slot, buffer);
            PathSegment& last = *lasts_[slot];
            lasts_[slot] = last.implied ? nullptr : &make_first(last, firsts);
        }
    });
}

void Paths::finish(EventBuffers& event_buffers, const Workers& workers) {
    workers.for_ranges(lasts_.size(), CulledCasts::capacity, [&](std::size_t first, std::size_t end) {
        finish(std::uint32_t(first), std::uint32_t(end), event_buffers.mine(workers));
    });
}

/// Rounding can put a last touch at the very end. It is left to the next stage.
[[gnu::noinline]] void Paths::finish_rigid(const PathSegment& last, EventBuffer& buffer) const {
    const Stage& stage = *stage_;
    ParticleState state = last.state;
    const double left = stage.duration - state.time;
    Vec3d position = state.position + state.chord_velocity * left;
    if (last.clump != nullptr) {
        ClumpFlight clump = *last.clump;
        position = turn_clump(stage, state, clump, left);
        particles_->clumps[last.ball.slot].orientation = clump.orientation;
    }
    if (!state.done(stage)) {
        ParticleLog<EventBuffer> log{buffer, particles_->supports[last.ball.slot]};
        advance(stage, last.ball, state, left, position, stage.duration, log);
        wrap(stage, last.ball, state, log);
    }
    store(*particles_, last.ball.slot, state);
}

[[gnu::flatten]] void Paths::finish(std::uint32_t first, std::uint32_t end, EventBuffer& buffer) {
    const Stage& stage = *stage_;
    // Listing them first spares a branch that cannot be predicted.
    std::array<std::uint32_t, CulledCasts::capacity> slots;
    std::size_t count = 0;
    for (std::uint32_t slot = first; slot < end; ++slot) slots[count] = slot, count += unsigned(has_segments(slot));
    const std::span eventful = std::span(slots).first(count);
    for (const std::uint32_t slot : eventful) carom::prefetch(lasts_[slot]);
    std::bitset<CulledCasts::capacity> stays_unborn;
    for (const std::uint32_t slot : eventful)
        stays_unborn[slot - first] =
            !stage.particles_collide && is_unborn(*particles_, slot) && particles_->born[slot] >= stage.end;
    with_simd([&](auto simd) { finish_first_chords<simd()>(stage, *particles_, solved_, first, end); });
    for (std::uint32_t slot = first; slot < end && stage.has_clumps; ++slot) {
        if (particles_->is_clump(slot)) finish_rotation(slot);
    }
    for (const std::uint32_t slot : eventful) {
        if (lasts_[slot]->implied) continue;
        report(slot, buffer);
        if (lasts_[slot]->clump != nullptr || lasts_[slot]->meets_joint) {
            finish_rigid(*lasts_[slot], buffer);
            continue;
        }
        const Ball& ball = lasts_[slot]->ball;
        ParticleState state = lasts_[slot]->state;
        ParticleLog<EventBuffer> log{buffer, particles_->supports[slot]};
        if (lasts_[slot]->horizon == infinity) {
            const double left = stage.duration - state.time;
            advance(stage, ball, state, left, state.position + state.chord_velocity * left, stage.duration, log);
            wrap(stage, ball, state, log);
        }
        // Rounding can put a last touch at the very end.
        if (!state.done(stage)) state = advanced_to_end(stage, ball, state, log);
        store(*particles_, slot, state);
    }
    for (std::uint32_t slot = first; slot < end && stays_unborn.any(); ++slot) {
        if (stays_unborn[slot - first]) particles_->status[slot] = status::pending;
    }
}

}  // namespace carom::engine
