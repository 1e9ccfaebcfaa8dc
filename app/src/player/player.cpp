#include "app/src/player/player.hpp"

#include <fmt/core.h>

#include "app/src/timeline/opening.hpp"
#include "carom/check/compare.hpp"
#include "carom/run/clump_geometry.hpp"
#include "carom/sim/validate.hpp"

namespace carom::app {
namespace {

using namespace std::chrono_literals;

constexpr auto work_slice = 25ms;
/// Playback never falls more wall-clock seconds behind than this, so a slow scene runs slowly and does not race to
/// catch up.
constexpr double greatest_lag = 0.25;
/// With more particles than this, fast play shows only the ends of steps, which halves the copying.
constexpr std::size_t cheap_to_blend = 20'000;

}  // namespace

Player::Player(Document document, TimelineOptions options) : options_(options), document_(std::move(document)) {
    adopt_document();
    request_.style = scene_style_;
    speed_ = speed_for(timeline());
}

void Player::adopt_document() {
    const Instant first = timeline().instant();
    const Scene& scene = *timeline().session().scene;
    composer_.emplace(first, scene, expected_particle_bounds(timeline(), first));
    scene_style_ = render::style_for(scene.look, first);
    if (const std::span<const std::string> warnings = timeline().warnings(); !warnings.empty()) {
        const std::size_t more = warnings.size() - 1;
        notify(warnings.front() + (more > 0 ? fmt::format(" (and {} more, which `carom inspect` lists)", more) : ""));
    }
    check_expectations();
    stale_ = false;
    fault_.clear();
    dragged_.reset();
    seek(timeline().start());
}

// A recording keeps no particle tables, so its scene cannot be run afresh.
void Player::check_expectations() {
    checker_.check(timeline().session().recording ? nullptr : timeline().session().scene);
}

bool Player::replace_document(const std::filesystem::path& file, std::vector<std::string> overrides) {
    try {
        document_ = Document(file, std::move(overrides), options_);
    } catch (const Error& error) {
        fault_ = error.what();
        return false;
    }
    adopt_document();
    return true;
}

void Player::open(const std::filesystem::path& file) {
    if (!replace_document(file, {})) return;
    ++openings_;
    playback_timer_ = {};
    end_overlay();
    request_ = {.style = scene_style_};
    speed_ = speed_for(timeline());
    play(true);
}

void Player::reload() {
    const double time = timeline().time();
    if (!replace_document(document_.file(), document_.overrides())) return;
    if (!playing_) seek(min(time, timeline().end()));
    notify("Reloaded " + document_.file().filename().string());
}

void Player::overlay(const std::filesystem::path& file) {
    Timeline other(open_session(file), options_);
    const bool comparable = other.session().recording && timeline().session().recording;
    difference_ = comparable ? compare_files(timeline().session().recording->file(), file).difference : std::nullopt;
    overlay_ = std::move(other);
    overlay_file_ = file;
    playing_ = false;
    seek(difference_ ? difference_->time : timeline().time());
    if (comparable && !difference_) notify("The two recordings are the same.");
}

void Player::end_overlay() {
    overlay_.reset();
    overlay_file_.clear();
    difference_.reset();
}

bool Player::poll() {
    checker_.keep_up_with(timeline().frontier());
    if (!document_.changed_on_disk()) return checker_.take_update();
    if (document_.unsaved()) {
        stale_ = true;
    } else {
        reload();
    }
    return true;
}

void Player::request(const Request& request) { request_ = request; }

void Player::play(bool playing) {
    const bool at_end = goal_.value_or(timeline().time()) >= timeline().end();
    if (playing && at_end && timeline().session().recording && !document_.can_undo()) seek(timeline().start());
    playing_ = playing;
    clock_ = goal_.value_or(timeline().time());
    last_work_.reset();
    search_.reset();
    playback_timer_.interrupt();
}

void Player::seek(double time) {
    clock_ = max(time, timeline().start());
    if (timeline().session().recording)
        clock_ = min(clock_, max(timeline().end(), timeline().time_at(timeline().frontier())));
    goal_ = clock_;
    search_.reset();
    playback_timer_.interrupt();
}

void Player::step(int count) {
    playing_ = false;
    const double steps = goal_.value_or(timeline().time()) / timeline().dt();
    const double whole = count > 0 ? std::floor(steps + 1e-6) : std::ceil(steps - 1e-6);
    seek((whole + count) * timeline().dt());
}

void Player::go_to(const Event& event) {
    playing_ = false;
    focus_ = event;
    seek(event.time);
}

void Player::go_to_contact(const EventFilter& filter, bool forward) {
    const double now = goal_.value_or(timeline().time());
    if (forward) {
        playing_ = false;
        goal_.reset();
        search_ = ContactSearch{filter, now};
    } else if (const std::optional<Event> event = timeline().events()->previous(filter, now)) {
        go_to(*event);
    } else {
        notify(timeline().events()->partial() ? "No earlier contact is in memory. Scrub back to bring more in."
                                              : "There is no earlier contact.");
    }
}

void Player::reset() {
    document_.reset();
    check_expectations();
    seek(timeline().start());
}

void Player::undo() {
    const double time = document_.undo();
    check_expectations();
    seek(time);
}

void Player::launch(Particle particle) {
    const World& world = timeline().rewinder().run().world();
    validate(particle, world.settings());
    ClumpGeometry geometry(world.settings().clumps);
    const auto has_room = [&] {
        return std::ranges::none_of(geometry.spheres_of(particle), [&](const ClumpSphere& sphere) {
            return world.solid_at(sphere.centre) || world.nearest(sphere.centre, sphere.radius);
        });
    };
    const Vec3d paths = particle.velocity == Vec3d{}
                            ? Vec3d{}
                            : normalized(particle.velocity) * (length(composer_->view_bounds().size()) / 200);
    for (int tries = 0; tries < 2000 && paths != Vec3d{} && !has_room(); ++tries) particle.position += paths;
    if (!has_room()) throw Error("There is no room for a particle there.");
    document_.change_particles(action::AddParticles{std::vector{particle}});
}

void Player::drag(ParticleId id, const Vec3d& point) {
    dragged_ = DraggedParticle{id, point};
    if (playing_) return;
    document_.change_particles(action::SetParticles{.selection = Selection::only(id), .position = point});
}

// A particle that is pulled by its velocity still collides on the way, and flies on when it is let go.
void Player::pull(double seconds) {
    const World& world = timeline().rewinder().run().world();
    if (!world.contains(dragged_->particle) || world.steps() == 0) return;
    const double span = max(seconds, timeline().dt());
    const Vec3d gap = dragged_->point - world.particle(dragged_->particle).position;
    const Vec3d velocity = gap / (3 * span) - world.settings().gravity * (span / 2);
    document_.change_particles(
        action::SetParticles{.selection = Selection::only(dragged_->particle), .velocity = velocity});
}

bool Player::work(Clock::time_point now) {
    const double elapsed = std::chrono::duration<double>(now - last_work_.value_or(now)).count();
    last_work_ = now;
    const Clock::time_point deadline = now + work_slice;
    timeline().set_extras(extras_for(request_.style, request_.particle));
    try {
        if (search_) continue_search(deadline);
        if (search_) return false;
        if (playing_ && !goal_) return follow_clock(min(elapsed, greatest_lag), deadline);

        // Even if the time stays the same, a new request may need the present step to be run again.
        goal_ = goal_.value_or(timeline().time());
        if (!timeline().reach(*goal_, deadline) ||
            (overlay_ && !overlay_->reach(min(*goal_, overlay_->end()), deadline))) {
            return false;
        }
    } catch (const Error& error) {
        fault_ = error.what();
        playing_ = false;
        search_.reset();
    }
    goal_.reset();
    return true;
}

bool Player::follow_clock(double elapsed, Clock::time_point deadline) {
    Timeline& line = timeline();
    const bool ends = line.time() < line.end() || !line.editable();
    const double limit = ends ? line.end() : infinity;
    clock_ = min(min(clock_ + speed_ * elapsed, limit), max(clock_, line.time() + speed_ * greatest_lag));
    if (dragged_) pull(speed_ * elapsed);

    const bool coarse = speed_ * elapsed > line.dt() && line.history().samples().back().count > cheap_to_blend;
    const double target = max(line.time(), coarse ? line.time_at(steps_in(clock_, line.dt())) : clock_);
    const bool caught_up = line.reach(target, deadline);
    if (overlay_) overlay_->reach(min(line.time(), overlay_->end()));
    playback_timer_.watch(line, Clock::now());

    // A script that stops the run moves its end.
    if (ends && line.time() >= line.end()) {
        playing_ = false;
        if (!line.session().recording) notify("The scene has ended. Play again to run on past its end.");
    }
    return caught_up;
}

void Player::continue_search(Clock::time_point deadline) {
    const auto [event, finished] = timeline().find_next(search_->filter, search_->from, deadline);
    if (event) return go_to(*event);
    if (!finished) return;
    notify("There is no later contact.");
    seek(search_->from);
}

PlayerState Player::state() {
    Timeline& line = timeline();
    const auto instant = std::make_shared<const Instant>(line.instant());
    const Instant ghosts = overlay_ ? overlay_->instant() : Instant{.scenery = instant->scenery};
    if (focus_ && !goal_ && focus_->time != line.time()) focus_.reset();

    PlayerState state{.frame = composer_->compose(*instant, request_.style, request_.origin, ghosts.particles,
                                                  ghosts.scenery->settings.clumps),
                      .instant = instant,
                      .events = line.events(),
                      .scene = line.session().scene,
                      .file = document_.file(),
                      .overlay = overlay_file_,
                      .openings = openings_,
                      .style = scene_style_,
                      .view_bounds = composer_->view_bounds(),
                      .start = line.start(),
                      .end = line.end(),
                      .frontier = line.time_at(line.frontier()),
                      .speed = speed_,
                      .playing = playing_,
                      .seeking = goal_ || search_,
                      .editable = line.editable(),
                      .unsaved = document_.unsaved(),
                      .can_undo = document_.can_undo(),
                      .stale = stale_,
                      .history = line.history().samples(),
                      .measurements = timeline().measurements(),
                      .playback = playback_timer_.figures(),
                      .failures = checker_.failures(),
                      .difference = difference_,
                      .focus = goal_ ? std::nullopt : focus_,
                      .fault = fault_};
    if (request_.particle && !busy() && find_particle(instant->particles, *request_.particle) != nullptr) {
        state.derivation = explainer_.derive(*instant, *request_.particle, request_.against);
    }
    return state;
}

Bounds expected_particle_bounds(const Timeline& timeline, const Instant& first) {
    constexpr std::size_t few = 512;
    Bounds particle_bounds = render::robust_bounds(first.particles, first.scenery->settings.clumps);
    const bool enclosed = std::ranges::any_of(first.scenery->colliders, [](const Collider& collider) {
        return !std::holds_alternative<shape::Plane>(collider.shape) &&
               !std::holds_alternative<shape::Group>(collider.shape);
    });
    if (enclosed || !timeline.editable() || first.particles.size() > few) return particle_bounds;

    Run run = timeline.rewinder().start();
    try {
        for (int look = 0; look < 90 && !run.finished() && run.world().particle_count() <= few; ++look) {
            run.advance(8);
            particle_bounds.include(render::robust_bounds(run.world().particles(), run.world().settings().clumps));
        }
    } catch (const Error&) {
        return particle_bounds;  // The fault is reported when the run gets that far.
    }
    return particle_bounds;
}

InstantExtras extras_for(const render::Style& style, std::optional<ParticleId> watched) {
    return {style.trails, style.forces || style.colour_by == ColourBy::load, watched, style.maps};
}

double speed_for(const Timeline& timeline) {
    const double duration = timeline.end() - timeline.start();
    if (duration >= 1 || duration <= 0) return 1;
    return std::pow(10, std::floor(std::log10(duration)));
}

}  // namespace carom::app
