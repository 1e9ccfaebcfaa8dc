#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "app/src/player/worker.hpp"
#include "app/src/viewer/preferences.hpp"
#include "app/src/viewer/widgets.hpp"

namespace carom::app {

struct Selected {
    enum class Kind : std::uint8_t { nothing, particle, collider, emitter };

    Kind kind = Kind::nothing;
    std::uint32_t id = 0;

    [[nodiscard]] std::optional<std::uint32_t> as(Kind wanted) const {
        return kind == wanted ? std::optional(id) : std::nullopt;
    }
    bool operator==(const Selected&) const = default;
};

[[nodiscard]] inline Selected other_of(const Event& event) {
    return {event.pair ? Selected::Kind::particle : Selected::Kind::collider, event.other};
}

enum class Tool : std::uint8_t { select, shoot, drop };

enum class Dialog : std::uint8_t {
    none,
    gallery,
    open,
    overlay,
    add_mesh,
    save_scene,
    save_present,
    save_recording,
    unsaved,
    help,
};

struct Notice {
    std::string text;
    Clock::time_point until;
};

/// What the panels share. They read `state`, and change the world only through `post` and `edit`.
struct Viewer {
    Viewer(Worker& simulation, PlayerState first, Preferences remembered, const ImRect& area);

    /// Takes the worker's latest update, if there is one.
    void listen();
    /// Tells the worker if the style or the selection has changed.
    void send_request();

    void post(Worker::Task what);
    /// All edits between one press of a button or key and the next are undone as one.
    void edit(Worker::Task change);
    /// Sends the draft of the selected collider or emitter.
    void commit_selected();
    [[nodiscard]] bool waiting() const { return tasks_done_ < tasks_posted_; }
    /// Whether the worker has been silent for long enough that the user should be told.
    [[nodiscard]] bool kept_waiting() const;

    void select(Selected chosen);
    void go_to(const Event& event);
    void go_to(const Failure& failure);
    /// Opens a scene or a recording, or adds a mesh.
    void open(const std::filesystem::path& file);
    /// Runs the action. If there are unsaved edits, it first asks the user what to do with them.
    void unless_unsaved(std::function<void()> action);
    void quit();
    void notify(std::string text);

    /// Frames the selection, or else the whole scene.
    void frame();
    void reset_camera();
    void remember_camera();

    [[nodiscard]] const Instant& instant() const { return *state.instant; }
    [[nodiscard]] double dt() const { return instant().scenery->settings.dt; }
    /// The time at the right end of the timeline and the plots.
    [[nodiscard]] double horizon() const;
    /// What a length changes by for each pixel that its field is dragged.
    [[nodiscard]] double length_step() const { return length(state.view_bounds.size()) / 1000; }
    /// The file's name, with a star if there are unsaved edits.
    [[nodiscard]] std::string document_name() const;
    [[nodiscard]] const Particle* selected_particle() const;
    [[nodiscard]] Collider* selected_collider();
    [[nodiscard]] Emitter* selected_emitter();
    /// The events of whatever is selected.
    [[nodiscard]] EventFilter selection_filter() const;
    /// "particle 7", or a collider's or emitter's name.
    [[nodiscard]] std::string name_of(Selected thing) const;
    /// The size of the viewport, in the window's units.
    [[nodiscard]] render::Size size() const;
    [[nodiscard]] std::optional<ImVec2> on_screen(const Vec3d& point) const;
    [[nodiscard]] render::Pixel pointer() const;

    PlayerState state;
    /// The copy of the scenery that the editing fields change. While a field is being dragged, it is newer than
    /// `state`.
    Scenery draft;
    Preferences preferences;
    ImRect viewport;

    render::Camera camera;
    render::Style style;
    bool following = false;
    Selected selected;
    Participant against;  ///< What the inspector tests the selected particle against.

    Tool tool = Tool::select;
    Particle bullet;  ///< What the shoot and drop tools make.
    double bullet_speed = 1;

    Dialog dialog = Dialog::none;
    std::function<void()> postponed;  ///< The action that waits for the user's answer about unsaved edits.
    std::vector<Notice> notices;
    bool quitting = false;

private:
    void adopt_scene();
    void select_particle_of(const Failure& failure);
    void settle_postponed();
    void point_at(const Event& event);
    [[nodiscard]] render::Camera given_camera() const;

    Worker& worker_;
    Request request_;
    std::shared_ptr<const Scenery> drafted_;
    std::uint64_t tasks_posted_ = 0, tasks_done_ = 0;
    Clock::time_point waiting_since_;
    double gesture_ = -1;
};

}  // namespace carom::app
