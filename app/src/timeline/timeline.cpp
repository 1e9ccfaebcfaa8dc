#include "app/src/timeline/timeline.hpp"

#include <algorithm>
#include <utility>

#include "carom/run/stored_measurements.hpp"

namespace carom::app {
namespace {

constexpr std::size_t most_marks = 200;
/// With no more particles than this, a seek starts early enough to draw whole trails.
constexpr std::size_t cheap_to_rerun = 512;

std::vector<JointState> joints_of(const World& world) { return {world.joints().begin(), world.joints().end()}; }

}  // namespace

Timeline::Timeline(Session session, TimelineOptions options)
    : dt_(session.scene->settings.dt),
      frontier_(session.recorded_until),
      log_(std::make_shared<EventLog>(options.memory / 4)),
      measurement_history_(*session.scene) {
    start_running(session, options);
    if (session.recording) {
        history_.read(*session.recording);
        history_.forget_after(frontier_);
        read_stored_events(*session.recording);
        log_->forget_after(frontier_);
        if (!rewinder_) measurement_history_.read(*session.recording);
    }
    if (rewinder_) {
        history_.watch(rewinder_->run().world());
        measurement_history_.watch(rewinder_->run().world());
    } else {
        stored_ = std::move(session);
    }
    reach(start());
}

void Timeline::start_running(const Session& session, const TimelineOptions& options) {
    if (session.recording && session.recording->physics() != physics_version) return;
    try {
        rewinder_.emplace(session, Execution{.threads = options.threads}, options.memory / 4 * 3);
    } catch (const Error&) {
        // This release may refuse a scene that an earlier one ran. The recording can still be shown.
        if (!session.recording) throw;
    }
}

// If the recording holds only some of its events, a run finds them all as it goes.
void Timeline::read_stored_events(const Recording& recording) {
    if (rewinder_ && recording.event_filter() != EventFilter{}) return;
    std::uint64_t step = recording.first_step();
    std::vector<Event> waiting;
    for (std::size_t batch = 0; batch < recording.event_batches() && !log_->full(); ++batch) {
        // The next batch may hold more of this one's last step.
        const std::vector<Event> events = recording.event_batch(batch);
        waiting.insert(waiting.end(), events.begin(), events.end());
        const std::uint64_t last = waiting.empty() ? 0 : steps_in(waiting.back().time, dt_);
        if (last <= step + 1) continue;
        const auto whole = std::ranges::upper_bound(waiting, time_at(last - 1), {}, &Event::time);
        log_->add(step, last - 1, {waiting.begin(), whole}, dt_);
        waiting.erase(waiting.begin(), whole);
        step = last - 1;
    }
    if (!log_->full()) log_->add(step, recording.last_step(), waiting, dt_);
}

bool Timeline::reach(double time, Clock::time_point deadline) {
    time = max(time, start());
    if (!rewinder_) {
        reach_stored_frames(min(time, end()));
        return true;
    }

    const std::uint64_t target = steps_in(time, dt_);
    const bool inside = time < time_at(target) - 1e-9 * dt_;
    const bool needs_paths = (inside || extras_.watched) && target > session().first_step();
    if (rewinder_->step() != target || (needs_paths && !paths_) || trails_stale_) {
        stand_at_or_before(needs_paths ? target - 1 : target);
    }
    while (rewinder_->step() < target) {
        advance(needs_paths && rewinder_->step() + 1 == target);
        if (rewinder_->step() < target && Clock::now() > deadline) return false;
    }
    time_ = time;
    return true;
}

void Timeline::reach_stored_frames(double time) {
    time_ = time;
    if (paths_ && paths_->from <= time && time <= paths_->to) return;

    const Recording& recording = *stored_.recording;
    const std::span<const std::uint64_t> steps = recording.frame_steps();
    StoredFrame before = recording.frame(std::max(steps_in(time, dt_), steps.front() + 1) - 1);
    const auto next = std::ranges::upper_bound(steps, before.step);
    StoredFrame after = next != steps.end() ? recording.frame(*next) : before;

    StepPaths paths{.from = time_at(before.step),
                    .to = max(time_at(after.step), time_at(before.step + 1)),
                    .before = std::move(before.particles),
                    .after = std::move(after.particles),
                    .periodic = before.scenery->settings.periodic,
                    .joints_before = std::move(before.joints),
                    .joints_after = std::move(after.joints)};
    paths.events = recording.events(std::nextafter(paths.from, infinity), paths.to);
    log_->add(before.step, after.step, paths.events, dt_);
    paths_ = std::make_shared<StepPaths>(std::move(paths));
    scenery_ = before.scenery;
    named_sets_ = after.named_sets;
}

void Timeline::stand_at_or_before(std::uint64_t step) {
    const std::uint64_t lead = reruns_cheaply() ? std::min(Trails::steps_for(extras_, dt_), step) : 0;
    const std::uint64_t nearest = rewinder_->checkpoint_before(step - lead);
    const bool worth_a_jump = nearest > rewinder_->step() + 16;
    const bool redraw_trails = std::exchange(trails_stale_, false);
    if (rewinder_->step() <= step && !worth_a_jump && !redraw_trails) return;

    rewinder_->restore(nearest);
    time_ = time_at(rewinder_->step());
    paths_.reset();
    trails_ = {};
    trails_.extend(rewinder_->run().world(), extras_);
}

void Timeline::advance(bool keep_paths) {
    const Run& run = rewinder_->run();
    paths_.reset();
    std::vector<Particle> before = keep_paths ? run.world().particles() : std::vector<Particle>{};
    std::vector<JointState> joints_before = joints_of(run.world());
    try {
        rewinder_->advance();
    } catch (const Error&) {
        time_ = time_at(rewinder_->step());
        trails_ = {};
        throw;
    }

    const World& world = run.world();
    const std::uint64_t step = world.steps();
    time_ = time_at(step);
    frontier_ = std::max(frontier_, step);
    if (run.stopped() && !stopped_at_) stopped_at_ = step;
    log_->add(step - 1, step, run.events(), dt_);
    history_.watch(world);
    measurement_history_.watch(world);
    trails_.extend(world, extras_);
    if (!keep_paths) return;
    paths_ = std::make_shared<StepPaths>(StepPaths{.from = time_at(step - 1),
                                                   .to = time_,
                                                   .before = std::move(before),
                                                   .after = world.particles(),
                                                   .events = {run.events().begin(), run.events().end()},
                                                   .periodic = world.settings().periodic,
                                                   .joints_before = std::move(joints_before),
                                                   .joints_after = joints_of(world)});
}

Timeline::Search Timeline::find_next(const EventFilter& filter, double time, Clock::time_point deadline) {
    // An endless scene is searched a long way, but not for ever.
    const double limit = time + 100'000 * dt_;
    for (double after = time;;) {
        if (const std::optional<Event> event = log_->next(filter, after)) return {event};
        const double searched = max(time_at(log_->last_step()), start());
        if (searched >= (std::isinf(end()) ? limit : end())) return {};
        if (Clock::now() > deadline) return {.finished = false};
        after = max(time, searched - dt_);
        reach(min(searched + 16 * dt_, end()), deadline);
    }
}

bool Timeline::reruns_cheaply() const {
    return rewinder_ && rewinder_->run().world().particle_count() <= cheap_to_rerun;
}

void Timeline::set_extras(const InstantExtras& extras) {
    const bool more_trails = extras.trails > extras_.trails || (extras.watched && extras.watched != extras_.watched);
    if (more_trails && reruns_cheaply()) trails_stale_ = true;
    extras_ = extras;
}

Instant Timeline::instant() {
    const bool between_states = !rewinder_ || (paths_ && time_ < paths_->to - 1e-9 * dt_);
    if (rewinder_) note_scenery();

    Instant instant{.time = time_, .scenery = scenery_, .named_sets = named_sets_, .paths = paths_};
    instant.particles = between_states ? paths_->particles_at(time_) : rewinder_->run().world().particles();
    instant.joints = between_states ? paths_->joints_at(time_) : joints_of(rewinder_->run().world());
    instant.place_colliders();
    if (rewinder_ && (extras_.contacts || extras_.watched)) instant.contacts = rewinder_->run().world().contacts();
    if (extras_.maps) instant.maps = rewinder_ ? surface_maps(rewinder_->run().world()) : stored_maps();
    instant.recent = log_->sample(time_ - recent_steps * dt_, time_, most_marks);
    std::erase_if(instant.recent,
                  [](const Event& event) { return event.kind == EventKind::rest || event.kind == EventKind::leave; });
    instant.trails = trails_.at(instant);
    std::erase_if(instant.trails,
                  [&](const Trail& trail) { return extras_.trails == 0 && trail.particle != extras_.watched; });
    return instant;
}

std::vector<SurfaceMap> Timeline::stored_maps() {
    if (std::ranges::none_of(scenery_->colliders, [](const Collider& collider) { return collider.gauges.map; }))
        return {};
    const Recording& recording = *stored_.recording;
    const std::uint64_t step = *std::prev(std::ranges::upper_bound(recording.checkpoint_steps(), steps_in(time_, dt_)));
    if (!mapped_ || mapped_->steps() != step) mapped_ = world_to_measure(recording, step);

    // Between the snapshot and the frame, a collider may have been added or given another shape.
    std::vector<SurfaceMap> maps = surface_maps(*mapped_);
    std::erase_if(maps, [&](const SurfaceMap& map) {
        return map.collider >= scenery_->colliders.size() ||
               scenery_->colliders[map.collider].shape != mapped_->colliders()[map.collider].shape;
    });
    return maps;
}

// Moments share one copy of the scenery until it changes.
void Timeline::note_scenery() {
    const Run& run = rewinder_->run();
    const World& world = run.world();
    named_sets_.assign(run.named_sets().begin(), run.named_sets().end());
    if (scenery_ && scenery_->settings == world.settings() &&
        std::ranges::equal(scenery_->colliders, world.colliders()) &&
        std::ranges::equal(scenery_->emitters, world.emitters())) {
        return;
    }
    scenery_ = std::make_shared<Scenery>(Scenery{world.settings(),
                                                 {world.colliders().begin(), world.colliders().end()},
                                                 {world.emitters().begin(), world.emitters().end()}});
}

void Timeline::apply(const Action& action) {
    require_editable();
    rewinder_->apply(action);
    time_ = time_at(rewinder_->step());
    forget_after(rewinder_->step());
}

void Timeline::rewrite(Session session) {
    require_editable();
    forget_after(rewinder_->rewrite(std::move(session)));
    frontier_ = std::max(frontier_, this->session().recorded_until);
    time_ = time_at(rewinder_->step());
    paths_.reset();
    trails_ = {};
    trails_stale_ = true;
}

void Timeline::forget_after(std::uint64_t step) {
    frontier_ = step;
    if (stopped_at_ > step) stopped_at_.reset();
    log_->forget_after(step);
    history_.forget_after(step);
    measurement_history_.forget_after(step);
}

double Timeline::end() const {
    if (session().recording) return time_at(session().recording->last_step());
    if (stopped_at_) return time_at(*stopped_at_);
    return std::isinf(session().scene->duration) ? infinity : time_at(steps_in(session().scene->duration, dt_));
}

std::span<const std::string> Timeline::warnings() const {
    return rewinder_ ? rewinder_->run().warnings() : std::span<const std::string>{};
}

const Rewinder& Timeline::rewinder() const {
    require_editable();
    return *rewinder_;
}

void Timeline::require_editable() const {
    if (!rewinder_) throw Error("this release cannot run this recording again, so it can only be watched");
}

}  // namespace carom::app
