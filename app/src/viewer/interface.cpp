#include "app/src/viewer/interface.hpp"

#include <fmt/core.h>

#include "app/src/viewer/panels/panels.hpp"
#include "app/src/viewer/ui_commands.hpp"
#include "app/src/viewer/viewport.hpp"
#include "app/src/viewer/window.hpp"

namespace carom::app {
namespace {

/// Where the fixed parts of the window lie. One that is hidden has no width or no height.
struct Layout {
    ImRect sidebar, viewport, drawer, transport;

    explicit Layout(const Preferences& preferences) {
        const ImVec2 size = ImGui::GetIO().DisplaySize;
        const float top = ImGui::GetFrameHeight(), left = preferences.sidebar ? em(17.5F) : 0;
        const float bottom = size.y - em(6.2F);
        const float drawer_height = std::round(std::clamp(0.27F * size.y, em(8), em(22)));
        const float middle = bottom - (preferences.drawer == Drawer::closed ? 0 : drawer_height);
        sidebar = {0, top, left, middle};
        viewport = {left, top, size.x, middle};
        drawer = {0, middle, size.x, bottom};
        transport = {0, bottom, size.x, size.y};
    }
};

struct DialogLook {
    const char* title;
    float width;
};

constexpr std::array<DialogLook, 10> dialog_looks{{{"", 0},
                                                   {"Gallery", 76},
                                                   {"Open a scene or a recording", 38},
                                                   {"Overlay another run", 38},
                                                   {"Add a mesh", 38},
                                                   {"Save as a scene", 38},
                                                   {"Save this moment as a scene", 38},
                                                   {"Save as a recording", 38},
                                                   {"Keep your edits?", 29},
                                                   {"Keys and mouse", 60}}};

/// Lays out the panels, and holds those that remember something.
class Interface {
public:
    void draw(Viewer& viewer) {
        const Layout layout(viewer.preferences);
        viewer.viewport = layout.viewport;
        handle_shortcuts(viewer);
        panel::menu_bar(viewer);
        viewport_.update(viewer);
        if (viewer.preferences.sidebar) draw_sidebar(viewer, layout.sidebar);
        // In a short window, the inspector also takes the corner that the drawer would have.
        const bool crowded = viewer.selected != Selected{} && layout.viewport.GetHeight() < em(38);
        draw_bottom(viewer, layout, crowded ? em(panel::inspector_width + 0.7F) : 0);
        panel::toolbar(viewer);
        panel::inspector(viewer, (crowded ? layout.drawer : layout.viewport).Max.y);
        panel::messages(viewer);
        draw_dialog(viewer);
        viewport_.paint(viewer);
    }

    /// How long the window may sleep if nothing happens.
    [[nodiscard]] double idle_seconds(const Viewer& viewer) const {
        if (viewer.preferences.drawer == Drawer::events && event_table_.busy()) return 0;
        if (ui::tip_is_due() || viewer.waiting()) return 0.1;
        double seconds = infinity;
        for (const Notice& notice : viewer.notices) {
            seconds = min(seconds, std::chrono::duration<double>(notice.until - Clock::now()).count());
        }
        return seconds;
    }

private:
    static void draw_sidebar(Viewer& viewer, const ImRect& area) {
        ui::begin_pane("sidebar", area);
        if (ImGui::BeginTabBar("tabs")) {
            for (const auto& [name, contents] :
                 {std::pair{"Scene", &panel::outline}, {"Physics", panel::physics}, {"Display", panel::display}}) {
                if (!ImGui::BeginTabItem(name)) continue;
                ImGui::Spacing();
                ImGui::BeginChild("contents");
                contents(viewer);
                ImGui::EndChild();
                ImGui::EndTabItem();
            }
            ImGui::EndTabBar();
        }
        ImGui::End();
    }

    void draw_bottom(Viewer& viewer, const Layout& layout, float corner_width) {
        constexpr ImGuiWindowFlags unscrolled = ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse;
        if (layout.drawer.GetHeight() > 0) {
            ui::begin_pane("drawer", layout.drawer, unscrolled);
            ImGui::BeginChild("contents", {-corner_width, 0}, false, unscrolled);
            if (viewer.preferences.drawer == Drawer::events) event_table_.draw(viewer);
            if (viewer.preferences.drawer == Drawer::plots) panel::plots(viewer);
            if (viewer.preferences.drawer == Drawer::measurements) panel::measurements(viewer, plotted_measurement_);
            ImGui::EndChild();
            ImGui::End();
        }
        ui::begin_pane("transport", layout.transport, unscrolled);
        panel::transport(viewer);
        ImGui::End();
    }

    void draw_dialog(Viewer& viewer) {
        if (viewer.dialog == Dialog::none) return;
        const auto [title, width] = dialog_looks[std::size_t(viewer.dialog)];
        if (!ui::begin_dialog(title, em(width))) {
            viewer.dialog = Dialog::none;
            viewer.postponed = {};
        } else if (viewer.dialog == Dialog::gallery) {
            gallery_.draw(viewer);
        } else if (viewer.dialog == Dialog::help) {
            panel::help();
        } else if (viewer.dialog == Dialog::unsaved) {
            panel::unsaved_edits(viewer);
        } else {
            file_dialog_.draw(viewer);
        }
        ui::end_dialog(viewer.dialog == Dialog::none);
    }

    Viewport viewport_;
    panel::EventTable event_table_;
    int plotted_measurement_ = 0;
    panel::Gallery gallery_;
    panel::FileDialog file_dialog_;
};

/// "drum.toml* - paused at 1.25000 s - particle 7 - carom".
std::string window_title(const Viewer& viewer) {
    std::string title = viewer.document_name();
    const bool still = !viewer.state.playing && !viewer.state.seeking;
    if (still) title += fmt::format(" - paused at {} s", ui::seconds(viewer.instant().time, viewer.dt()));
    if (viewer.selected != Selected{}) title += " - " + viewer.name_of(viewer.selected);
    return title + " - carom";
}

void take_files(Viewer& viewer, const std::vector<std::filesystem::path>& files) {
    const bool two_recordings = files.size() == 2 && is_recording(files[0]) && is_recording(files[1]);
    if (two_recordings) {
        return viewer.unless_unsaved([&viewer, files] {
            viewer.post([files](Player& player) {
                player.open(files[0]);
                player.overlay(files[1]);
            });
        });
    }
    for (const std::filesystem::path& file : files) viewer.open(file);
}

}  // namespace

void show_window(std::unique_ptr<Player> player, std::optional<ParticleId> selected) {
    const Preferences remembered = Preferences::load();
    Window window(remembered.window);
    Interface interface;
    window.begin_frame(remembered.zoom);

    PlayerState first = player->state();
    Worker worker(std::move(player), Window::wake);
    Viewer viewer(worker, std::move(first), remembered, Layout(remembered).viewport);
    if (selected) viewer.select({Selected::Kind::particle, *selected});
    if (viewer.state.file.empty()) viewer.dialog = Dialog::gallery;

    while (true) {
        viewer.listen();
        take_files(viewer, window.take_dropped_files());
        if (window.take_close_request()) viewer.quit();
        interface.draw(viewer);
        viewer.send_request();
        window.end_frame();
        window.set_title(window_title(viewer));
        if (viewer.quitting) break;

        window.wait(interface.idle_seconds(viewer));
        window.begin_frame(viewer.preferences.zoom);
    }

    window.hide();  // The worker may have a long step to finish.
    viewer.preferences.window = window.placement();
    viewer.remember_camera();
    try {
        viewer.preferences.save();
    } catch (const Error& error) {
        fmt::print(stderr, "carom: the window's place is not remembered: {}\n", error.what());
    }
}

}  // namespace carom::app
