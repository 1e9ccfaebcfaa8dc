#include "app/src/viewer/ui_commands.hpp"

#include <GLFW/glfw3.h>
#include <fmt/core.h>

#include <algorithm>

namespace carom::app {
namespace {

template <Dialog Which>
void show(Viewer& viewer) {
    viewer.dialog = Which;
}

template <auto Method, auto... Arguments>
void ask_player(Viewer& viewer) {
    viewer.post([](Player& player) { (player.*Method)(Arguments...); });
}

template <bool Forward>
void go_to_contact(Viewer& viewer) {
    viewer.post([filter = viewer.selection_filter()](Player& player) { player.go_to_contact(filter, Forward); });
}

template <bool Faster>
void change_speed(Viewer& viewer) {
    viewer.post([](Player& player) {
        const auto place = std::ranges::lower_bound(speeds, player.speed() * 0.999) - speeds.begin();
        player.set_speed(speeds[std::clamp<std::ptrdiff_t>(place + (Faster ? 1 : -1), 0, std::ssize(speeds) - 1)]);
    });
}

template <Tool Which>
constexpr UiCommand tool(const char* name, int key) {
    return {"Edit",
            name,
            key,
            UiCommand::plain,
            [](Viewer& viewer) { viewer.tool = Which; },
            [](const Viewer& viewer) { return viewer.tool == Which; },
            [](const Viewer& viewer) { return viewer.state.editable || Which == Tool::select; }};
}

template <auto Part, auto Flag>
constexpr UiCommand flag(const char* name, int key) {
    return {"View",
            name,
            key,
            UiCommand::plain,
            [](Viewer& viewer) { viewer.*Part.*Flag = !(viewer.*Part.*Flag); },
            [](const Viewer& viewer) { return viewer.*Part.*Flag; }};
}

template <Drawer Which>
constexpr UiCommand drawer(const char* name, int key) {
    return {
        "View",
        name,
        key,
        UiCommand::plain,
        [](Viewer& viewer) { viewer.preferences.drawer = viewer.preferences.drawer == Which ? Drawer::closed : Which; },
        [](const Viewer& viewer) { return viewer.preferences.drawer == Which; }};
}

template <int Quarters>
void zoom_interface(Viewer& viewer) {
    viewer.preferences.zoom = std::clamp(viewer.preferences.zoom + Quarters * 0.25F, least_zoom, greatest_zoom);
}

void delete_selected(Viewer& viewer) {
    viewer.edit([removed = viewer.selected](Player& player) {
        if (removed.kind == Selected::Kind::collider) return player.document().remove_collider(removed.id);
        player.document().change_particles(action::RemoveParticles{Selection::only(removed.id)});
    });
    viewer.select({});
}

void deselect(Viewer& viewer) {
    viewer.select({});
    viewer.tool = Tool::select;
    viewer.following = false;
}

void next_colours(Viewer& viewer) {
    viewer.style.colour_by = ColourBy((std::size_t(viewer.style.colour_by) + 1) % colour_by_names.size());
}

bool is_editable(const Viewer& viewer) { return viewer.state.editable; }

bool can_delete(const Viewer& viewer) {
    return is_editable(viewer) &&
           (viewer.selected_particle() != nullptr || viewer.selected.kind == Selected::Kind::collider);
}

constexpr int no_key = 0, plain = UiCommand::plain, ctrl = UiCommand::ctrl, shift = UiCommand::shift,
              repeats = UiCommand::repeats;

constexpr std::array command_table{
    UiCommand{"File", "Gallery…", GLFW_KEY_G, ctrl, show<Dialog::gallery>},
    UiCommand{"File", "Open…", GLFW_KEY_O, ctrl, show<Dialog::open>},
    UiCommand{"File", "Overlay another run…", no_key, plain, show<Dialog::overlay>},
    UiCommand{"File", "Save as a scene…", GLFW_KEY_S, ctrl, show<Dialog::save_scene>, nullptr, is_editable},
    UiCommand{"File", "Save this moment as a scene…", no_key, plain, show<Dialog::save_present>, nullptr, is_editable},
    UiCommand{"File", "Save as a recording…", GLFW_KEY_S, ctrl | shift, show<Dialog::save_recording>, nullptr,
              is_editable},
    UiCommand{"File", "Quit", GLFW_KEY_Q, ctrl, [](Viewer& viewer) { viewer.quit(); }},

    UiCommand{"Edit", "Undo", GLFW_KEY_Z, ctrl, ask_player<&Player::undo>, nullptr,
              [](const Viewer& viewer) { return viewer.state.can_undo || viewer.waiting(); }},
    UiCommand{"Edit", "Delete", GLFW_KEY_DELETE, plain, delete_selected, nullptr, can_delete},
    UiCommand{"Edit", "Deselect", GLFW_KEY_ESCAPE, plain, deselect},
    tool<Tool::select>("Select and drag", GLFW_KEY_1),
    tool<Tool::shoot>("Shoot particles", GLFW_KEY_2),
    tool<Tool::drop>("Drop particles", GLFW_KEY_3),

    UiCommand{"Time", "Play or pause", GLFW_KEY_SPACE, plain,
              [](Viewer& viewer) { viewer.post([](Player& player) { player.play(!player.playing()); }); }},
    UiCommand{"Time", "Step", GLFW_KEY_RIGHT, repeats, ask_player<&Player::step, 1>},
    UiCommand{"Time", "Step back", GLFW_KEY_LEFT, repeats, ask_player<&Player::step, -1>},
    UiCommand{"Time", "Next contact", GLFW_KEY_RIGHT, shift | repeats, go_to_contact<true>},
    UiCommand{"Time", "Previous contact", GLFW_KEY_LEFT, shift | repeats, go_to_contact<false>},
    UiCommand{"Time", "Faster", GLFW_KEY_UP, plain, change_speed<true>},
    UiCommand{"Time", "Slower", GLFW_KEY_DOWN, plain, change_speed<false>},
    UiCommand{"Time", "Rewind", GLFW_KEY_HOME, plain,
              [](Viewer& viewer) { viewer.post([](Player& player) { player.seek(0); }); }},
    UiCommand{"Time", "Reset, with the edits", GLFW_KEY_R, plain, ask_player<&Player::reset>},

    UiCommand{"View", "Frame", GLFW_KEY_F, plain, [](Viewer& viewer) { viewer.frame(); }},
    UiCommand{"View", "Follow the selection", GLFW_KEY_F, shift,
              [](Viewer& viewer) { viewer.following = !viewer.following; },
              [](const Viewer& viewer) { return viewer.following; }},
    UiCommand{"View", "The scene's camera", GLFW_KEY_0, plain, [](Viewer& viewer) { viewer.reset_camera(); }},
    flag<&Viewer::camera, &render::Camera::orthographic>("Orthographic", GLFW_KEY_O),
    flag<&Viewer::style, &render::Style::wireframe>("Wireframe", GLFW_KEY_W),
    flag<&Viewer::style, &render::Style::forces>("Force chains", GLFW_KEY_N),
    UiCommand{"View", "Next colouring", GLFW_KEY_C, plain, next_colours},
    flag<&Viewer::preferences, &Preferences::sidebar>("Sidebar", GLFW_KEY_B),
    drawer<Drawer::events>("Events", GLFW_KEY_E),
    drawer<Drawer::plots>("Plots", GLFW_KEY_P),
    drawer<Drawer::measurements>("Measurements", GLFW_KEY_M),
    UiCommand{"View", "Larger text", GLFW_KEY_EQUAL, ctrl, zoom_interface<1>},
    UiCommand{"View", "Smaller text", GLFW_KEY_MINUS, ctrl, zoom_interface<-1>},

    UiCommand{"Help", "Keys and mouse", GLFW_KEY_F1, plain, show<Dialog::help>},
};

std::string key_name(int key) {
    constexpr std::array<std::pair<int, const char*>, 9> names{{{GLFW_KEY_SPACE, "Space"},
                                                                {GLFW_KEY_ESCAPE, "Esc"},
                                                                {GLFW_KEY_DELETE, "Del"},
                                                                {GLFW_KEY_LEFT, "Left"},
                                                                {GLFW_KEY_RIGHT, "Right"},
                                                                {GLFW_KEY_UP, "Up"},
                                                                {GLFW_KEY_DOWN, "Down"},
                                                                {GLFW_KEY_HOME, "Home"},
                                                                {GLFW_KEY_F1, "F1"}}};
    const auto* named = std::ranges::find(names, key, &std::pair<int, const char*>::first);
    return named != names.end() ? named->second : std::string(1, char(key));
}

}  // namespace

std::string UiCommand::shortcut() const {
    if (key == no_key) return "";
    return fmt::format("{}{}{}", (keys & ctrl) != 0 ? "Ctrl+" : "", (keys & shift) != 0 ? "Shift+" : "", key_name(key));
}

std::span<const UiCommand> ui_commands() { return command_table; }

void command_button(Viewer& viewer, std::string_view name, const char* face) {
    const UiCommand& command = *std::ranges::find(command_table, name, &UiCommand::name);
    ImGui::BeginDisabled(!command.possible(viewer));
    if (ui::tool_button(fmt::format("{}###{}", face, name).c_str(), command.on(viewer))) command.perform(viewer);
    ImGui::EndDisabled();
    ui::tip(fmt::format("{}   ({})", name, command.shortcut()));
}

void handle_shortcuts(Viewer& viewer) {
    const ImGuiIO& io = ImGui::GetIO();
    if (io.WantTextInput || viewer.dialog != Dialog::none) return;
    const int held = (io.KeyCtrl ? ctrl : plain) | (io.KeyShift ? shift : plain);
    for (const UiCommand& command : command_table) {
        const bool pressed = command.key != no_key && ImGui::IsKeyPressed(command.key, (command.keys & repeats) != 0);
        if (pressed && (command.keys & ~repeats) == held && command.possible(viewer)) command.perform(viewer);
    }
}

}  // namespace carom::app
