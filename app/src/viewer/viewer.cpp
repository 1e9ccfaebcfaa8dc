#include "app/src/viewer/viewer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "carom/io/event_table.hpp"
#include "carom/io/mesh_file.hpp"

namespace carom::app {

using Kind = Selected::Kind;

Viewer::Viewer(Worker& simulation, PlayerState first, Preferences remembered, const ImRect& area)
    : state(std::move(first)),
      draft(*state.instant->scenery),
      preferences(std::move(remembered)),
      viewport(area),
      worker_(simulation) {
    adopt_scene();
    if (state.difference) select_particle_of(*state.difference);
}

void Viewer::listen() {
    if (std::optional<Worker::Update> update = worker_.take_update()) {
        const bool opened = update->state.openings != state.openings;
        if (opened) remember_camera();
        const PlayerState before = std::exchange(state, std::move(update->state));
        tasks_done_ = update->tasks_done;
        waiting_since_ = Clock::now();
        for (std::string& notice : update->notices) notify(std::move(notice));

        if (opened) adopt_scene();
        if (!opened && state.style != before.style) style = state.style;
        if (!opened && state.scene->look.camera != before.scene->look.camera) reset_camera();
        if (state.difference && state.overlay != before.overlay) select_particle_of(*state.difference);
        if (state.focus && state.focus != before.focus) point_at(*state.focus);
    }

    settle_postponed();

    const Scenery& scenery = *instant().scenery;
    const bool resized =
        draft.colliders.size() != scenery.colliders.size() || draft.emitters.size() != scenery.emitters.size();
    if (drafted_ != instant().scenery && (resized || !(waiting() || ImGui::IsAnyItemActive()))) {
        drafted_ = instant().scenery;
        draft = scenery;
        for (Collider& collider : draft.colliders) collider = as_placed(std::move(collider), dt());
    }
    if (!waiting() && (selected.as(Kind::collider) >= draft.colliders.size() ||
                       selected.as(Kind::emitter) >= draft.emitters.size())) {
        select({});
    }
    if (following && selected_particle() != nullptr) camera.target = selected_particle()->position;
    if (following && selected_collider() != nullptr) camera.target = instant().poses[selected.id].position;
}

void Viewer::adopt_scene() {
    style = state.style;
    request_ = {};
    select({});
    following = false;
    reset_camera();
    camera = preferences.camera_for(state.file, given_camera()).value_or(camera);

    const double extent = length(state.view_bounds.size());
    bullet = {.radius = render::round_up(0.012 * extent)};
    if (!instant().particles.empty() && instant().particles.front().radius > bullet.radius / 3) {
        bullet.radius = instant().particles.front().radius;
    }
    const double fall = length(instant().scenery->settings.gravity) * extent;
    bullet_speed = render::round_up(fall > 0 ? 2 * sqrt(fall) : extent / (120 * dt()));
}

void Viewer::send_request() {
    Request request{style, request_.origin, selected.as(Kind::particle), against};
    // Positions are drawn as floats relative to this origin. Within a hundred camera distances of it, they still
    // resolve about 1e-5 of the view.
    if (length(camera.target - request.origin) > 100 * camera.distance) request.origin = camera.target;
    if (request == request_) return;
    request_ = request;
    post([request](Player& player) { player.request(request); });
}

void Viewer::post(Worker::Task what) {
    if (!waiting()) waiting_since_ = Clock::now();
    tasks_posted_ = worker_.post(std::move(what));
}

bool Viewer::kept_waiting() const {
    return waiting() && Clock::now() - waiting_since_ > std::chrono::milliseconds(400);
}

void Viewer::edit(Worker::Task change) {
    const double pressed = ImGui::IsMouseDown(0) ? ImGui::GetIO().MouseClickedTime[0] : ImGui::GetTime();
    post([fresh = std::exchange(gesture_, pressed) != pressed, change = std::move(change)](Player& player) {
        if (fresh) player.document().begin_gesture();
        change(player);
    });
    drafted_.reset();  // If the edit is refused, the draft has to be put back.
}

void Viewer::select(Selected chosen) {
    if (chosen != selected) against = {};
    selected = chosen;
}

void Viewer::point_at(const Event& event) {
    // A collider stays selected while the user goes from one of its contacts to the next.
    if (!event.pair && selected == Selected{Kind::collider, event.other}) return;
    const bool from_other_side = event.pair && selected == Selected{Kind::particle, event.other};
    if (!from_other_side) select({Kind::particle, event.particle});
    against = {};
}

void Viewer::go_to(const Event& event) {
    select({Kind::particle, event.particle});
    post([event](Player& player) { player.go_to(event); });
}

void Viewer::go_to(const Failure& failure) {
    select_particle_of(failure);
    post([time = failure.time](Player& player) {
        player.play(false);
        player.seek(time);
    });
}

void Viewer::select_particle_of(const Failure& failure) {
    if (failure.particle) select({Kind::particle, *failure.particle});
}

void Viewer::open(const std::filesystem::path& file) {
    if (!is_mesh_file(file))
        return unless_unsaved([this, file] { post([file](Player& player) { player.open(file); }); });

    const render::Ground& ground = state.frame->ground;
    const Vec3d foot =
        ground.collider ? reject(camera.target, camera.up()) + camera.up() * ground.height : camera.target;
    edit([file, foot, size = length(state.view_bounds.size()) / 3](Player& player) {
        const double scale = player.document().add_mesh(file, foot, size);
        if (scale != 1)
            player.notify(fmt::format("Scaled {} by {:g} to suit the scene.", file.filename().string(), scale));
    });
    select({Kind::collider, ColliderId(draft.colliders.size())});
}

void Viewer::unless_unsaved(std::function<void()> action) {
    postponed = std::move(action);
    dialog = Dialog::none;
}

// Only when the worker has done all its tasks is it known whether there are edits, or whether saving them worked.
void Viewer::settle_postponed() {
    if (!postponed || waiting() || dialog != Dialog::none) return;
    if (!state.unsaved) return std::exchange(postponed, {})();
    dialog = Dialog::unsaved;
}

void Viewer::quit() {
    unless_unsaved([this] { quitting = true; });
}

void Viewer::notify(std::string text) {
    std::erase_if(notices, [&](const Notice& notice) { return notice.text == text; });
    const auto reading_time = std::chrono::milliseconds(2500 + 40 * text.size());
    notices.push_back({std::move(text), Clock::now() + reading_time});
    if (notices.size() > 3) notices.erase(notices.begin());
}

void Viewer::frame() {
    Bounds box = state.view_bounds;
    box.include(render::robust_bounds(instant().particles, instant().scenery->settings.clumps));
    if (const Particle* particle = selected_particle()) {
        const double reach = state.frame->bounding_radius(*particle);
        const double room = reach > 0 ? 4 * particle->radius + reach : 0.05 * length(state.view_bounds.size());
        box = Bounds{particle->position, particle->position}.grown(room);
    }
    for (const render::DrawnCollider& drawn : state.frame->colliders) {
        if (selected.as(Kind::collider) == drawn.id) box = render::bounds_of(drawn);
    }
    camera.frame(box, size());
}

void Viewer::reset_camera() {
    camera = render::camera_for(state.scene->look, state.view_bounds, size());
    following = false;
}

render::Camera Viewer::given_camera() const { return render::camera_for(state.scene->look, state.view_bounds, {}); }

void Viewer::remember_camera() { preferences.remember({state.file, given_camera(), camera}); }

double Viewer::horizon() const {
    if (state.frontier <= state.end && state.start < state.end && std::isfinite(state.end)) return state.end;
    return render::round_up(max(state.frontier, state.start + 240 * dt()));
}

std::string Viewer::document_name() const {
    return (state.file.empty() ? "untitled" : state.file.filename().string()) + (state.unsaved ? "*" : "");
}

const Particle* Viewer::selected_particle() const {
    return selected.kind == Kind::particle ? find_particle(instant().particles, selected.id) : nullptr;
}

Collider* Viewer::selected_collider() {
    return selected.kind == Kind::collider && selected.id < draft.colliders.size() ? &draft.colliders[selected.id]
                                                                                   : nullptr;
}

Emitter* Viewer::selected_emitter() {
    return selected.kind == Kind::emitter && selected.id < draft.emitters.size() ? &draft.emitters[selected.id]
                                                                                 : nullptr;
}

void Viewer::commit_selected() {
    if (const Collider* collider = selected_collider()) {
        edit([id = selected.id, changed = *collider](Player& player) {
            player.document().set_collider(id, changed, player.playing());
        });
    } else if (const Emitter* emitter = selected_emitter()) {
        edit([id = selected.id, changed = *emitter](Player& player) { player.document().set_emitter(id, changed); });
    }
}

EventFilter Viewer::selection_filter() const {
    if (selected.kind == Kind::particle) return {.particle = {Participant::Kind::particle, selected.id}};
    if (selected.kind == Kind::collider) return {.other = {Participant::Kind::collider, selected.id}};
    return {};
}

std::string Viewer::name_of(Selected thing) const {
    if (thing.kind == Kind::collider && thing.id < draft.colliders.size())
        return collider_label(draft.colliders, thing.id);
    if (thing.kind == Kind::emitter && thing.id < draft.emitters.size()) {
        return draft.emitters[thing.id].name.empty() ? fmt::format("emitter {}", thing.id)
                                                     : draft.emitters[thing.id].name;
    }
    return thing.kind == Kind::particle ? fmt::format("particle {}", thing.id) : "";
}

render::Size Viewer::size() const {
    return {std::max(int(viewport.GetWidth()), 1), std::max(int(viewport.GetHeight()), 1)};
}

std::optional<ImVec2> Viewer::on_screen(const Vec3d& point) const {
    const std::optional<render::Pixel> pixel = camera.project(point, size());
    if (!pixel) return std::nullopt;
    return viewport.Min + ImVec2(float(pixel->x), float(pixel->y));
}

render::Pixel Viewer::pointer() const {
    const ImVec2 place = ImGui::GetMousePos() - viewport.Min;
    return {place.x + 0.5, place.y + 0.5};
}

}  // namespace carom::app
