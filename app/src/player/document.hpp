#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "app/src/timeline/timeline.hpp"

namespace carom::app {

/// `World::move_collider` leaves a collider with two keyframes, one step apart. This returns the collider with the
/// second one as its plain pose.
[[nodiscard]] Collider as_placed(Collider collider, double dt);

/// An open file and the user's changes to it.
///
/// Each change is made twice. It is an action on the timeline, so that a recording replays it at its step. It is also
/// made to the edited scene, which is what gets saved, and there it holds from the start.
class Document {
public:
    explicit Document(std::filesystem::path file, std::vector<std::string> overrides = {},
                      TimelineOptions options = {});

    [[nodiscard]] const std::filesystem::path& file() const { return file_; }
    [[nodiscard]] const std::vector<std::string>& overrides() const { return overrides_; }
    [[nodiscard]] Timeline& timeline() { return timeline_; }
    [[nodiscard]] const Timeline& timeline() const { return timeline_; }
    [[nodiscard]] bool unsaved() const { return revision_ != saved_revision_; }
    [[nodiscard]] bool can_undo() const { return !undo_.empty(); }
    /// Whether the scene, or a file that it reads, has changed since this was last asked.
    [[nodiscard]] bool changed_on_disk();

    /// The changes from here to the next call are undone as one.
    void begin_gesture() { gesture_step_.reset(); }

    void add_collider(Collider collider);
    /// Adds a mesh that stands on the point `foot`, and scales it by the power of ten that brings it near `size`.
    /// Returns that scale.
    double add_mesh(const std::filesystem::path& file, const Vec3d& foot, double size);
    /// With `sweep`, a collider that has only been moved or turned pushes aside what is in its way.
    void set_collider(ColliderId id, const Collider& collider, bool sweep = false);
    void set_motion(ColliderId id, const Motion& motion);
    void remove_collider(ColliderId id);
    void add_emitter(Emitter emitter);
    void set_emitter(EmitterId id, const Emitter& emitter);
    void set_material(const action::SetMaterial& set);
    void set_gravity(const Vec3d& gravity);
    /// Adds, moves or removes particles. Only what is done before the first step goes into the edited scene.
    void change_particles(const Action& action);

    /// Takes back the last gesture, and returns the time at which it was made.
    double undo();
    /// Starts a new run of the edited scene.
    void reset();

    void save_scene(const std::filesystem::path& file, const SceneCamera& camera);
    /// Saves a scene that starts as the world stands now.
    void save_present(const std::filesystem::path& file, const SceneCamera& camera);
    /// Saves a recording of all steps so far, with every change at its step.
    void save_recording(const std::filesystem::path& file);

private:
    /// The edited scene after each gesture, by the step at which the gesture began.
    using EditedScenes = std::map<std::uint64_t, std::shared_ptr<const Scene>>;
    struct Version {
        Session session;
        EditedScenes edited_scenes;
        double time = 0;
        std::uint64_t revision = 0;
    };
    using Stamps = std::map<std::filesystem::path, std::filesystem::file_time_type>;

    /// Applies the action to the run. If that succeeds, it returns the edited scene, so that the caller can make the
    /// same change there.
    Scene& change(const Action& action);
    [[nodiscard]] std::shared_ptr<const Scene> edited_scene_at(std::uint64_t step) const;
    [[nodiscard]] std::shared_ptr<const Scene> edited_scene() const { return edited_scene_at(~std::uint64_t{0}); }
    [[nodiscard]] const World& world() const { return timeline_.rewinder().run().world(); }
    void watch_files(const std::vector<std::filesystem::path>& files);

    std::filesystem::path file_;
    std::vector<std::string> overrides_;
    TimelineOptions options_;
    Timeline timeline_;
    EditedScenes edited_scenes_;
    std::vector<Version> undo_;
    std::optional<std::uint64_t> gesture_step_;
    std::uint64_t revision_ = 0, saved_revision_ = 0, revisions_made_ = 0;
    Stamps stamps_;
};

}  // namespace carom::app
