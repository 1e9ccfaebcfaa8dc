#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "app/src/viewer/viewer.hpp"
#include "carom/io/scene_keys.hpp"
#include "carom/render/gl.hpp"

// Each of these has a file of its name. Those that remember something from frame to frame are classes.
namespace carom::app::panel {

[[nodiscard]] inline std::string_view shape_name(const Shape& shape) { return scene_names<Shape>[shape.index()]; }

void menu_bar(Viewer& viewer);

// Over the picture.
inline constexpr float inspector_width = 22;  ///< In lines of text.
void toolbar(Viewer& viewer);
/// It may reach down to `bottom`.
void inspector(Viewer& viewer, float bottom);
void messages(Viewer& viewer);

// The inspector's contents.
void particle_sheet(Viewer& viewer);
void collider_sheet(Viewer& viewer, Collider& collider);
void emitter_sheet(Viewer& viewer, Emitter& emitter);
/// The position and the rotation, for either sheet.
bool placement_fields(const Viewer& viewer, Transformd& transform);

// The sidebar's tabs.
void outline(Viewer& viewer);
void physics(Viewer& viewer);
void display(Viewer& viewer);

// Under the picture.
void transport(Viewer& viewer);
void plots(Viewer& viewer);
/// Plots the `chosen` one of the scene's measurements.
void measurements(Viewer& viewer, int& chosen);

class EventTable {
public:
    void draw(Viewer& viewer);
    /// Whether it needs more frames to finish filtering.
    [[nodiscard]] bool busy() const { return busy_; }

private:
    void draw_filter(const Viewer& viewer);
    void draw_rows(Viewer& viewer);
    void scroll(const Viewer& viewer, std::int64_t visible);

    std::uint32_t kinds_ = EventFilter::all_kinds;
    std::string participant_;
    double least_speed_ = 0;
    bool only_selected_ = false;

    std::shared_ptr<const EventLog> log_;
    EventLog::Matches matches_;
    std::int64_t top_ = 0;  ///< The first row in sight, among the matches.
    double shown_time_ = -1;
    bool busy_ = false;
};

// Dialogs.
void help();
void unsaved_edits(Viewer& viewer);

class Gallery {
public:
    void draw(Viewer& viewer);

private:
    struct Entry {
        std::filesystem::path file;
        std::string title{}, description{};
        std::optional<render::gl::Texture> thumbnail{};
    };

    [[nodiscard]] static Entry read_entry(const std::filesystem::path& file);
    [[nodiscard]] static bool draw_card(const Entry& entry);

    std::optional<std::vector<Entry>> entries_;
};

class FileDialog {
public:
    void draw(Viewer& viewer);

private:
    void start(const Viewer& viewer);
    void enter(const std::filesystem::path& folder);
    void draw_entries(Viewer& viewer);
    void choose(Viewer& viewer, bool may_replace);

    Dialog purpose_ = Dialog::none;
    int last_frame_ = -1;
    std::filesystem::path folder_;
    std::optional<std::filesystem::path>
        next_folder_;  ///< Entered at the next frame, as this one is listing `folder_`.
    std::vector<std::filesystem::path> folders_, files_;
    std::string name_, problem_;
    bool asks_to_replace_ = false, wants_focus_ = false;
};

}  // namespace carom::app::panel
