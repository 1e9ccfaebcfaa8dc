#include "app/src/player/document.hpp"

#include <fmt/core.h>

#include "app/src/timeline/opening.hpp"
#include "carom/io/mesh_file.hpp"
#include "carom/io/names.hpp"
#include "carom/io/scene_keys.hpp"
#include "carom/run/recorder.hpp"

namespace carom::app {
namespace {

constexpr std::size_t most_undos = 200;

/// Copies to `edited` only the fields that the user changed. The other fields of a live object may have been changed by
/// the script, as when a gate has opened, and must not be saved.
template <typename Object>
void copy_changes(const Object& before, const Object& after, Object& edited) {
    for_each_member<Object>([&](auto member) {
        if (before.*member != after.*member) edited.*member = after.*member;
    });
}

std::filesystem::file_time_type stamp_of(const std::filesystem::path& file) {
    std::error_code missing;  // A missing file gets the earliest possible time, so its removal counts as a change.
    return std::filesystem::last_write_time(file, missing);
}

}  // namespace

Collider as_placed(Collider collider, double dt) {
    if (!is_one_step_move(collider.motion, dt)) return collider;
    std::vector<Keyframe>& keyframes = collider.motion.keyframes;
    collider.transform.position = keyframes[1].position;
    collider.transform.rotation = keyframes[1].rotation;
    keyframes.clear();
    return collider;
}

Document::Document(std::filesystem::path file, std::vector<std::string> overrides, TimelineOptions options)
    : file_(std::move(file)),
      overrides_(std::move(overrides)),
      options_(options),
      timeline_(open_session(file_, overrides_), options) {
    if (!file_.empty() && !timeline_.session().recording) watch_files(input_files(*timeline_.session().scene));
}

void Document::watch_files(const std::vector<std::filesystem::path>& files) {
    for (const std::filesystem::path& file : files) stamps_[file] = stamp_of(file);
}

bool Document::changed_on_disk() {
    const Stamps before = stamps_;
    for (auto& [file, stamp] : stamps_) stamp = stamp_of(file);
    return stamps_ != before;
}

std::shared_ptr<const Scene> Document::edited_scene_at(std::uint64_t step) const {
    if (const auto later = edited_scenes_.upper_bound(step); later != edited_scenes_.begin())
        return std::prev(later)->second;
    if (!timeline_.session().recording) return timeline_.session().scene;
    return std::make_shared<Scene>(timeline_.rewinder().start().as_scene());
}

Scene& Document::change(const Action& action) {
    const std::uint64_t step = world().steps();
    const auto changed = std::make_shared<Scene>(*edited_scene_at(step));
    std::optional<Version> before;
    if (!gesture_step_) before = Version{timeline_.session(), edited_scenes_, timeline_.time(), revision_};
    timeline_.apply(action);

    if (before) undo_.push_back(std::move(*before));
    if (undo_.size() > most_undos) undo_.erase(undo_.begin());
    revision_ = ++revisions_made_;
    // As on the timeline, a change drops those that came later.
    gesture_step_ = std::min(gesture_step_.value_or(step), step);
    edited_scenes_.erase(edited_scenes_.upper_bound(*gesture_step_), edited_scenes_.end());
    edited_scenes_[*gesture_step_] = changed;

    // A recording may have added colliders and emitters since its start.
    const auto catch_up = [](auto& edited, const auto& live) {
        if (live.size() > edited.size()) edited.insert(edited.end(), live.begin() + edited.size(), live.end());
    };
    catch_up(changed->colliders, world().colliders());
    catch_up(changed->emitters, world().emitters());
    return *changed;
}

void Document::add_collider(Collider collider) {
    collider.name = free_name(*edited_scene_at(world().steps()), collider.name);
    change(action::AddCollider{collider});
}

double Document::add_mesh(const std::filesystem::path& file, const Vec3d& foot, double size) {
    const auto mesh = std::make_shared<const Mesh>(read_mesh(file));
    const Bounds box = bounds_of(*mesh);
    const double scale = std::pow(10, std::trunc(std::log10(size / max_norm(box.size()))));
    Vec3d base = box.centre();
    const int up = timeline_.session().scene->look.z_up ? 2 : 1;
    base[up] = box.low[up];
    const Collider collider{.name = free_name(*edited_scene_at(world().steps()), file.stem().string()),
                            .shape = shape::Surface{mesh},
                            .transform = {.position = foot - base * scale, .scale = scale}};
    change(action::AddCollider{collider}).mesh_files.push_back({mesh, std::filesystem::absolute(file)});
    return scale;
}

void Document::set_collider(ColliderId id, const Collider& collider, bool sweep) {
    if (id >= world().colliders().size()) return;
    const Collider before = as_placed(world().colliders()[id], timeline_.dt());
    Collider moved = before;
    moved.transform = {collider.transform.position, collider.transform.rotation, before.transform.scale};

    const bool sweeps = sweep && !collider.joint && moved == collider &&
                        collider.motion == Motion{.surface_velocity = collider.motion.surface_velocity};
    Scene& scene = sweeps ? change(action::MoveCollider{id, moved.transform.position, moved.transform.rotation})
                          : change(action::SetCollider{id, collider});
    copy_changes(before, collider, scene.colliders[id]);
}

void Document::set_motion(ColliderId id, const Motion& motion) {
    if (id >= world().colliders().size()) return;
    const Motion before = as_placed(world().colliders()[id], timeline_.dt()).motion;
    Motion from_now = motion;
    from_now.start = from_now.ramp = 0;
    Motion& edited = change(action::SetMotion{id, from_now}).colliders[id].motion;
    from_now.start = before.start;
    from_now.ramp = before.ramp;
    copy_changes(before, from_now, edited);
}

void Document::remove_collider(ColliderId id) {
    Collider& edited = change(action::RemoveCollider{id}).colliders[id];
    edited.shape = shape::Group{};
    edited.enabled = false;
}

void Document::add_emitter(Emitter emitter) {
    emitter.name = free_name(*edited_scene_at(world().steps()), emitter.name);
    change(action::AddEmitter{emitter});
}

void Document::set_emitter(EmitterId id, const Emitter& emitter) {
    if (id >= world().emitters().size()) return;
    const Emitter before = world().emitters()[id];
    copy_changes(before, emitter, change(action::SetEmitter{id, emitter}).emitters[id]);
}

void Document::set_material(const action::SetMaterial& set) {
    Material& edited = change(set).settings.materials.at(set.id);
    edited = set.applied_to(edited);
}

void Document::set_gravity(const Vec3d& gravity) { change(action::SetGravity{gravity}).settings.gravity = gravity; }

void Document::change_particles(const Action& action) {
    Scene& scene = change(action);
    if (world().steps() != timeline_.session().first_step()) return;
    const auto* add = std::get_if<action::AddParticles>(&action);
    if (add != nullptr && scene.script.empty()) return scene.particles.push_back({.add = *add});

    // A fill cannot say that one of its particles has moved or gone, so the scene has to list all particles one by one.
    Scene listed = timeline_.rewinder().run().as_scene();
    listed.mesh_files = std::move(scene.mesh_files);
    scene = std::move(listed);
}

double Document::undo() {
    if (undo_.empty()) return timeline_.time();
    Version version = std::move(undo_.back());
    undo_.pop_back();
    if (version.session.scene == timeline_.session().scene) {
        timeline_.rewrite(std::move(version.session));
    } else {
        timeline_ = Timeline(std::move(version.session), options_);
    }
    edited_scenes_ = std::move(version.edited_scenes);
    revision_ = version.revision;
    gesture_step_.reset();
    return version.time;
}

void Document::reset() {
    if (edited_scenes_.empty()) return;
    timeline_ = Timeline(Session{.scene = edited_scene()}, options_);
    edited_scenes_.clear();
    gesture_step_.reset();
}

void Document::save_scene(const std::filesystem::path& file, const SceneCamera& camera) {
    Scene scene = *edited_scene();
    scene.look.camera = camera;
    write_scene(scene, file);

    saved_revision_ = revision_;
    stamps_.erase(file_);
    file_ = file;
    overrides_.clear();
    watch_files({file});
}

void Document::save_present(const std::filesystem::path& file, const SceneCamera& camera) {
    Scene scene = timeline_.rewinder().run().as_scene();
    scene.look.camera = camera;
    scene.mesh_files = edited_scene()->mesh_files;
    write_scene(scene, file);  // Edits made after this instant are not in it, so they stay unsaved.
}

void Document::save_recording(const std::filesystem::path& file) {
    const Session& session = timeline_.session();
    std::error_code missing;
    if (session.recording && std::filesystem::equivalent(file, session.recording->file(), missing)) {
        throw Error(fmt::format("{} is the recording that is open; save under another name", file.string()));
    }
    record(file, timeline_.rewinder().start(), session.actions, timeline_.frontier());
    saved_revision_ = revision_;
}

}  // namespace carom::app
