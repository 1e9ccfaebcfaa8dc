#include "sim/src/toi/slab.hpp"

#include <algorithm>

#include "sim/src/toi/rigid_events.hpp"

namespace carom::engine {
namespace {

/// Enough for the misses of the cache to overlap, and few enough to stay in it.
constexpr std::size_t queries_at_once = 256;

std::size_t size_of(const RankLimits& limits) {
    std::size_t size = 0;
    for (unsigned level = 0; level < RankLimits::most_levels; ++level) size += limits.end[level] - limits.first[level];
    return size;
}

bool is_later(const ToiEvent& a, const ToiEvent& b) { return b.before(a); }

}  // namespace

void Slab::Overflow::add(const GridSphere& sphere, PathSegment* segment) {
    for (int column = 0; column < 4; ++column) {
        columns[column].resize(segments.size() + 1 + group_size);
        columns[column][segments.size()] = column < 3 ? sphere.centre[column] : sphere.radius;
    }
    segments.push_back(segment);
}

void Slab::open(const Window& window, const RankLimits& limits) {
    window_ = &window;
    own_ = limits_ = limits;
    size_ = size_of(limits);
    queue_.open(window.start, window.end, size_ / 64 + 8);
    overflow_.segments.clear();
    segments_.clear();
    firsts_.clear();
    reports_.clear();
    pairs_.clear();
    overruns_.clear();
    postponed_.clear();
    joint_events_.clear();
}

/// Calls `visit(overlaps, rank_of)`, where `rank_of(index)` gives the one that asked, for those of its own ranks for
/// which `ask(rank)` gives a rank to search from.
template <typename Ask, typename Visit>
void Slab::scan_own(const RankLimits& limits, const Ask& ask, const Visit& visit) {
    const Grid& grid = window_->grid;
    std::array<std::uint32_t, queries_at_once> ranks;
    queries_.resize(queries_at_once);
    for (std::size_t level = 0; level < grid.levels().size(); ++level) {
        for (std::uint32_t rank = own_.first[level]; rank < own_.end[level];) {
            std::size_t count = 0;
            for (; rank < own_.end[level] && count < queries_at_once; ++rank) {
                const std::optional<std::uint32_t> from_rank = ask(rank);
                if (!from_rank) continue;
                ranks[count] = rank;
                queries_[count++] = {grid.sphere(rank), grid.levels()[level].passive, *from_rank};
            }
            grid.scan_in_batches(std::span(queries_).first(count), limits, [&](const Overlaps& found) {
                visit(found, [&](unsigned index) { return ranks[found.queries[index]]; });
            });
        }
    }
}

GridSphere Slab::sphere_of(const PathSegment& segment) const {
    return window_->grid.convert(segment.swept_sphere().sphere(window_->start, min(window_->end, segment.horizon)));
}

void Slab::seed() {
    const std::span slots = window_->grid.items();
    const Paths& paths = window_->paths;
    const SolvedMotion& solved = paths.solved();
    // Each pair is looked at from its lower rank, or from its one free side, so in an island most need not look at all.
    // Where most sleep, the sleepers do not look either, and so whatever moves must look for them.
    const bool all_free = solved.empty() && !solved.most_sleep;
    const auto ask = [&](std::uint32_t rank) {
        const std::uint32_t slot = slots[rank];
        if (paths.has_segments(slot)) predict_stop(last(slot));
        const bool looks = solved.most_sleep ? !paths.still_sleeps(slot) : !solved.moves(slot);
        return looks && window_->stage.particles_collide ? std::optional(all_free ? rank + 1 : 0) : std::nullopt;
    };
    const auto counts = [&](std::uint32_t slot, std::uint32_t other, bool later) {
        if (!solved.most_sleep) return unsigned(later) | unsigned(solved.moves(other));
        return unsigned(paths.still_sleeps(other) || (!solved.moves(slot) && (later || solved.moves(other))));
    };
    scan_own(limits_, ask, [&](const Overlaps& found, const auto& rank_of) {
        pairs_.resize(found.count);
        std::size_t count = 0;
        for (unsigned index = 0; index < found.count; ++index) {
            const std::uint32_t other = slots[found.ranks[index]];
            __builtin_prefetch(paths.swept_spheres() + other);
            pairs_[count] = {slots[rank_of(index)], other};
            count += counts(slots[rank_of(index)], other, found.ranks[index] > rank_of(index));
        }
        pairs_.resize(count);
        predict_pairs(false);
    });
}

void Slab::find_border_pairs(const RankLimits& others) {
    const Grid& grid = window_->grid;
    const Paths& paths = window_->paths;
    if (!window_->stage.particles_collide) return;
    const auto ask = [&](std::uint32_t rank) { return grid.reaches(rank, others) ? std::optional(0U) : std::nullopt; };
    scan_own(others, ask, [&](const Overlaps& found, const auto& rank_of) {
        for (unsigned index = 0; index < found.count; ++index) {
            const std::uint32_t slot = grid.items()[rank_of(index)], other = grid.items()[found.ranks[index]];
            const bool plain = !paths.has_segments(slot) && !paths.has_segments(other);
            if (plain && paths.solved().moves(slot) && paths.solved().moves(other)) continue;
            if (!plain ||
                may_touch(window_->stage, paths.swept_spheres()[slot], paths.swept_spheres()[other], window_->end))
                pairs_.push_back({slot, other});
        }
    });
}

void Slab::merge(std::span<Slab> all, const RankLimits& limits) {
    for (Slab& slab : all) {
        for (const auto [slot, other] : slab.pairs_) {
            for (PathSegment* segment = &last(slot); segment != nullptr; segment = segment->previous)
                predict_along(*segment, other);
        }
        slab.pairs_.clear();
        if (&slab == this) continue;
        std::ranges::move(std::exchange(slab.overruns_, {}), std::back_inserter(overruns_));
        std::ranges::move(std::exchange(slab.postponed_, {}), std::back_inserter(postponed_));
        std::ranges::move(std::exchange(slab.joint_events_, {}), std::back_inserter(joint_events_));
    }
    std::ranges::make_heap(joint_events_, is_later);
    // An overflow segment may have gone anywhere, but has met all of its own half already.
    const Slab& second = all[all.size() / 2];
    look_from(overflow_, second.limits_);
    look_from(second.overflow_, limits_);
    predict_overflow();
    for (std::size_t index = 0; index < changed_.size(); ++index)
        overflow_.add(queries_[index].sphere, changed_[index]);
    changed_.clear();
    limits_ = limits;
    size_ = size_of(limits);
}

/// Predicts what some overflow segments meet of the paths within some limits, and leaves them as the changed segments.
void Slab::look_from(const Overflow& overflow, const RankLimits& limits) {
    changed_ = overflow.segments;
    list_queries();
    window_->grid.scan(queries_, limits, [&](std::uint32_t query, std::uint32_t rank) {
        predict_along(*changed_[query], window_->grid.items()[rank]);
    });
}

/// Drops those of the changed segments that can meet nothing, and makes a query for each of the others.
void Slab::list_queries() {
    std::erase_if(changed_,
                  [&](const PathSegment* segment) { return !segment->alive || segment->state.done(window_->stage); });
    queries_.resize(changed_.size());
    for (std::size_t index = 0; const PathSegment* segment : changed_)
        queries_[index++] = {sphere_of(*segment), segment->ball.radius == 0};
}

void Slab::predict_stop(PathSegment& segment) {
    if (!(segment.horizon < window_->end && segment.horizon > -infinity)) return;
    const ToiEvent event{segment.horizon, &segment, nullptr};
    if (!segment.meets_joint) return queue_.add(event);
    joint_events_.push_back(event);
    std::ranges::push_heap(joint_events_, is_later);
}

void Slab::predict(PathSegment& segment, PathSegment& other) {
    if (segment.clump != nullptr || other.clump != nullptr) [[unlikely]]
        return segment.ball.id < other.ball.id ? predict_clumps(segment, other) : predict_clumps(other, segment);
    const bool in_islands =
        segment.state.motion == MotionState::in_island && other.state.motion == MotionState::in_island;
    const double time = time_of_impact(window_->stage, segment.swept_sphere(), other.swept_sphere());
    if (!(time < window_->end) || time > min(segment.horizon, other.horizon)) return;
    const bool ignore_each_other =
        (segment.ball.mask & other.ball.mask) == 0 || segment.ball.radius + other.ball.radius == 0;
    if (ignore_each_other || segment.ball.slot == other.ball.slot) return;
    if (in_islands) return predict_overlap(segment, other);
    // Two that have just met are parting, whatever rounding says.
    if (segment.parted_from(other)) return;
    const ToiEvent event{time, &segment, &other};
    if (time >= window_->start && event.cuts(segment) && event.cuts(other)) queue_.add(event);
}

/// The same if either is a clump. The first has the lower id. Two clumps that have just met may meet again at once.
void Slab::predict_clumps(PathSegment& segment, PathSegment& other) {
    if ((segment.ball.mask & other.ball.mask) == 0 || segment.ball.slot == other.ball.slot) return;
    const SolvedMotion& solved = window_->paths.solved();
    const bool in_islands =
        segment.state.motion == MotionState::in_island && other.state.motion == MotionState::in_island;
    if (in_islands && (!window_->may_stop || (solved.moves(segment.ball.slot) && solved.moves(other.ball.slot))))
        return;
    const double horizon = min(segment.horizon, other.horizon);
    if (max(segment.state.time, other.state.time) > horizon) return;
    const double time =
        first_touch(window_->stage, segment.spheres(), other.spheres(), in_islands ? tolerance::drift : 0).time;
    if (time < window_->start || !(time < window_->end) || time > horizon) return;
    const ToiEvent event{time, &segment, &other};
    if (in_islands) {
        overruns_.emplace_back(Overrun{time, time}, &segment, &other);
    } else if (event.cuts(segment) && event.cuts(other)) {
        queue_.add(event);
    }
}

/// Chords in islands do not yield. The contact solver has kept its own apart, but not those that were handed to it
/// since.
void Slab::predict_overlap(const PathSegment& segment, const PathSegment& other) {
    const SolvedMotion& solved = window_->paths.solved();
    if (!window_->may_stop || (solved.moves(segment.ball.slot) && solved.moves(other.ball.slot))) return;
    const Stage& stage = window_->stage;
    SweptSphere a = segment.swept_sphere(), b = other.swept_sphere();
    // The allowance is for the whole stage, however many segments that has.
    const Vec3d offset = window_->paths.start_of(segment.ball.slot) - window_->paths.start_of(other.ball.slot);
    const double distance = length(stage.nearest_image(offset));
    a.radius = min(a.radius + b.radius, distance) - tolerance::drift * pair_size(a.radius, b.radius);
    b.radius = 0;
    const double time = time_of_impact(stage, a, b);
    if (a.radius > 0 && time >= window_->start && time < window_->end)
        overruns_.emplace_back(Overrun{time, time}, &segment, &other);
}

/// Against each segment of a path that overlaps it in time.
void Slab::predict_along(PathSegment& segment, std::uint32_t slot) {
    for (PathSegment* other = &last(slot); other != nullptr; other = other->previous) {
        predict(segment, *other);
        if (other->state.time < segment.state.time) return;
    }
}

/// What the changed segments meet of the overflow segments.
void Slab::predict_overflow() {
    const auto take = [&](const Overlaps& found) {
        for (unsigned index = 0; index < found.count; ++index) {
            PathSegment& other = *overflow_.segments[found.ranks[index]];
            if (other.alive) predict(*changed_[found.queries[index]], other);
        }
    };
    const auto& [x, y, z, radius] = overflow_.columns;
    const SphereColumns spheres{x.data(), y.data(), z.data(), radius.data()};
    with_simd([&](auto simd) {
        scan_list<simd()>(spheres, std::uint32_t(overflow_.segments.size()), window_->grid.period(), queries_,
                          Callback<const Overlaps&>::to(take));
    });
}

/// For each listed pair, predicts what the first one's last segment meets of the other's path.
void Slab::predict_pairs(bool recent) {
    Paths& paths = window_->paths;
    passed_.reset(pairs_.size() + group_size);
    const unsigned count = with_simd([&](auto simd) {
        return cull_pairs<simd()>(window_->stage, paths.swept_spheres(), pairs_, window_->end, recent, passed_.data());
    });
    const std::span passed = passed_.all().first(count);
    for (const std::uint32_t index : passed) {
        if (!recent) paths.prefetch(pairs_[index].a);
        paths.prefetch(pairs_[index].b);
    }
    for (const std::uint32_t index : passed) predict_along(last(pairs_[index].a), pairs_[index].b);
    pairs_.clear();
}

void Slab::predict_changed() {
    Grid& grid = window_->grid;
    list_queries();
    if (!window_->stage.particles_collide) {
        for (PathSegment* segment : changed_) predict_stop(*segment);
        return changed_.clear();
    }
    for (std::size_t index = 0; PathSegment * segment : changed_) {
        predict_stop(*segment);
        // Neighbours must be able to find a new segment.
        const GridSphere& sphere = queries_[index++].sphere;
        if (std::exchange(segment->fresh, false) && !grid.grow(grid.rank_of(segment->ball.slot), sphere, limits_))
            overflow_.add(sphere, segment);
    }
    grid.scan_in_batches(queries_, limits_, [&](const Overlaps& found) {
        pairs_.resize(found.count);
        std::size_t count = 0;
        for (unsigned index = 0; index < found.count; ++index) {
            PathSegment& segment = *changed_[found.queries[index]];
            const std::uint32_t slot = segment.ball.slot, other = grid.items()[found.ranks[index]];
            if (segment.next != nullptr) {
                predict_along(segment, other);
                continue;
            }
            // The other half of an impact needs no look, unless it has gone on to another segment, or this chord has
            // not yielded to it.
            const bool parted = segment.twin != nullptr && segment.twin->next == nullptr &&
                                segment.state.motion != MotionState::in_island && segment.clump == nullptr &&
                                segment.twin->clump == nullptr;
            const std::uint32_t twin = parted ? segment.partner : slot;
            __builtin_prefetch(window_->paths.swept_spheres() + other);
            pairs_[count] = {slot, other};
            count += unsigned(other != slot) & unsigned(other != twin);
        }
        pairs_.resize(count);
        predict_pairs(true);
    });
    if (!overflow_.segments.empty()) predict_overflow();
    changed_.clear();
}

/// Events after an overrun are postponed, since the stage will be given up unless an earlier event undoes that overrun.
bool Slab::take_batch() {
    if (overruns_.empty()) return queue_.take(batch_);
    const auto is_due = [until = first_overrun().time](const ToiEvent& event) { return event.time <= until; };
    const auto move_due = [&](std::vector<ToiEvent>& from, std::vector<ToiEvent>& to, bool due) {
        const auto moved = std::ranges::partition(from, [&](const ToiEvent& event) { return is_due(event) != due; });
        to.insert(to.end(), moved.begin(), moved.end());
        from.erase(moved.begin(), moved.end());
    };
    while (queue_.take(batch_)) {
        move_due(batch_, postponed_, false);
        if (!batch_.empty()) return true;
    }
    batch_.clear();
    move_due(postponed_, batch_, true);
    return !batch_.empty();
}

bool Slab::run() {
    const std::size_t most_segments = segments_.size() + 4 * size_ + window_->most_segments;
    while (take_batch()) {
        // In a crowd, two events of a batch seldom share a particle. Among a few they do, and in a burst.
        if (size_ < 1024 || batch_.size() > 256) std::ranges::sort(batch_, &ToiEvent::before);
        for (const ToiEvent& event : batch_) {
            prefetch(event.a);
            if (event.b != nullptr) prefetch(event.b);
        }
        for (const ToiEvent& event : batch_) {
            if (event.is_valid()) take(event);
        }

        predict_changed();
        if (segments_.size() > most_segments) return false;
    }
    return true;
}

bool Slab::run_joints(std::span<JointFlight> joints) {
    const std::size_t most_segments = segments_.size() + 4 * size_ + window_->most_segments;
    while (!joint_events_.empty()) {
        std::ranges::pop_heap(joint_events_, is_later);
        const ToiEvent event = joint_events_.back();
        joint_events_.pop_back();
        if (!event.is_valid()) continue;
        const auto has_strayed = [&](const JointFlight& joint) { return joint.strays_at < event.time; };
        if (first_overrun().time < event.time || (window_->may_stop && std::ranges::any_of(joints, has_strayed))) break;
        take(event, joints);
        predict_changed();
        if (!run() || segments_.size() > most_segments) return false;
    }
    return true;
}

void Slab::take(const ToiEvent& event, std::span<JointFlight> joints) {
    const Stage& stage = window_->stage;
    const std::size_t reopened = changed_.size();
    cut(*event.a);
    if (event.b != nullptr) cut(*event.b);
    for (std::size_t done = reopened; done < changed_.size(); ++done) cut(*changed_[done]);

    const auto side_of = [&](PathSegment& segment) {
        return RigidSide{{segment.ball, segment.state, log_of(segment)}, segment.clump};
    };
    const std::uint32_t depth = event.depth();
    if (event.b == nullptr) {
        PathSegment& segment = extend(*event.a, depth);
        if (segment.clump != nullptr || segment.meets_joint) {
            limit_stage(finish_rigid_chord(stage, side_of(segment), joints), segment, segment);
        } else {
            const Chord chord = chord_of(stage, segment.ball, segment.state);
            SegmentLog log = log_of(segment);
            finish_chord(stage, segment.ball, segment.state, chord, first_stop(stage, chord), log);
        }
        return append(segment);
    }
    const bool ordered = event.a->ball.id < event.b->ball.id;
    PathSegment& a = extend(ordered ? *event.a : *event.b, depth);
    PathSegment& b = extend(ordered ? *event.b : *event.a, depth);
    a.twin = &b;
    b.twin = &a;
    a.partner = b.ball.slot;
    b.partner = a.ball.slot;
    limit_stage(a.clump != nullptr || b.clump != nullptr
                    ? collide_clumps(stage, side_of(a), side_of(b), event.time)
                    : collide<SegmentLog>(stage, {a.ball, a.state, log_of(a)}, {b.ball, b.state, log_of(b)}, event.time,
                                          *window_->paths.solved().depenetrator),
                a, b);
    append(a);
    append(b);
}

void Slab::limit_stage(double limit, const PathSegment& a, const PathSegment& b) {
    const double time = a.state.time;
    if (window_->may_stop && window_->stage.duration - time > overrun_margin * limit)
        overruns_.emplace_back(Overrun{time, time + limit}, &a, &b);
}

Overrun Slab::first_overrun() const {
    Overrun first;
    for (const auto& [overrun, a, b] : overruns_) {
        const auto lasts = [time = overrun.time](const PathSegment* segment) {
            return segment->alive && (segment->next == nullptr || segment->next->state.time >= time);
        };
        if (lasts(a) && lasts(b)) first = std::min(first, overrun);
    }
    return first;
}

/// Drops all that follows a segment. The segments that those had ended by an impact join `changed_`, to be cut too.
void Slab::cut(PathSegment& segment) {
    if (!segment.alive || segment.next == nullptr) return;
    for (PathSegment* dropped = segment.next; dropped != nullptr; dropped = dropped->next) {
        dropped->alive = false;
        if (dropped->twin != nullptr && dropped->twin->alive) changed_.push_back(dropped->twin->previous);
    }
    segment.next = nullptr;
    window_->paths.end_with(segment);
}

PathSegment& Slab::extend(PathSegment& segment, std::uint32_t depth) {
    PathSegment& next = segments_.add([&] { return segment; });
    next.implied = false;
    next.previous = &segment;
    next.twin = nullptr;
    next.partner = no_index;
    next.reports = nullptr;
    next.depth = depth;
    return *(segment.next = &next);
}

/// Makes a new segment the end of its path.
void Slab::append(PathSegment& segment) {
    segment.plan(window_->stage);
    window_->paths.end_with(segment);
    changed_.push_back(&segment);
    segment.fresh = true;
    window_->grid.prefetch(segment.ball.slot);
}

}  // namespace carom::engine
