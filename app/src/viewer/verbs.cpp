#include "app/src/viewer/verbs.hpp"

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
    viewer.order([](Player& player) { (player.*Method)(Arguments...); });
}

template <bool Forward>
void go_to_contact(Viewer& viewer) {
    viewer.order([filter = viewer.selection_filter()](Player& player) { player.go_to_contact(filter, Forward); });
}

template <bool Faster>
void change_speed(Viewer& viewer) {
    viewer.order([](Player& player) {
        const auto place = std::ranges::lower_bound(speeds, player.speed() * 0.999) - speeds.begin();
        player.set_speed(speeds[std::clamp<std::ptrdiff_t>(place + (Faster ? 1 : -1), 0, std::ssize(speeds) - 1)]);
    });
}

template <Tool Which>
constexpr Verb tool(const char* name, int key) {
    return {"Edit",
            name,
            key,
            Verb::plain,
            [](Viewer& viewer) { viewer.tool = Which; },
            [](const Viewer& viewer) { return viewer.tool == Which; },
            [](const Viewer& viewer) { return viewer.picture.editable || Which == Tool::select; }};
}

template <auto Part, auto Flag>
constexpr Verb flag(const char* name, int key) {
    return {"View",
            name,
            key,
            Verb::plain,
            [](Viewer& viewer) { viewer.*Part.*Flag = !(viewer.*Part.*Flag); },
            [](const Viewer& viewer) { return viewer.*Part.*Flag; }};
}

template <Drawer Which>
constexpr Verb drawer(const char* name, int key) {
    return {
        "View",
        name,
        key,
        Verb::plain,
        [](Viewer& viewer) { viewer.preferences.drawer = viewer.preferences.drawer == Which ? Drawer::closed : Which; },
        [](const Viewer& viewer) { return viewer.preferences.drawer == Which; }};
}

template <int Quarters>
void zoom_interface(Viewer& viewer) {
    viewer.preferences.zoom = std::clamp(viewer.preferences.zoom + Quarters * 0.25F, least_zoom, greatest_zoom);
}

void delete_selected(Viewer& viewer) {
    viewer.edit([doomed = viewer.selected](Player& player) {
        if (doomed.kind == Selected::Kind::collider) return player.document().remove_collider(doomed.id);
        player.document().change_particles(action::RemoveParticles{Selection::only(doomed.id)});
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

bool is_editable(const Viewer& viewer) { return viewer.picture.editable; }

bool can_delete(const Viewer& viewer) {
    return is_editable(viewer) &&
           (viewer.selected_particle() != nullptr || viewer.selected.kind == Selected::Kind::collider);
}

constexpr int no_key = 0, plain = Verb::plain, ctrl = Verb::ctrl, shift = Verb::shift, repeats = Verb::repeats;

constexpr std::array all_verbs{
    Verb{"File", "Gallery…", GLFW_KEY_G, ctrl, show<Dialog::gallery>},
    Verb{"File", "Open…", GLFW_KEY_O, ctrl, show<Dialog::open>},
    Verb{"File", "Overlay another run…", no_key, plain, show<Dialog::overlay>},
    Verb{"File", "Save as a scene…", GLFW_KEY_S, ctrl, show<Dialog::save_scene>, nullptr, is_editable},
    Verb{"File", "Save this moment as a scene…", no_key, plain, show<Dialog::save_moment>, nullptr, is_editable},
    Verb{"File", "Save as a recording…", GLFW_KEY_S, ctrl | shift, show<Dialog::save_recording>, nullptr, is_editable},
    Verb{"File", "Quit", GLFW_KEY_Q, ctrl, [](Viewer& viewer) { viewer.quit(); }},

    Verb{"Edit", "Undo", GLFW_KEY_Z, ctrl, ask_player<&Player::undo>, nullptr,
         [](const Viewer& viewer) { return viewer.picture.can_undo || viewer.waiting(); }},
    Verb{"Edit", "Delete", GLFW_KEY_DELETE, plain, delete_selected, nullptr, can_delete},
    Verb{"Edit", "Deselect", GLFW_KEY_ESCAPE, plain, deselect},
    tool<Tool::select>("Select and drag", GLFW_KEY_1),
    tool<Tool::shoot>("Shoot particles", GLFW_KEY_2),
    tool<Tool::drop>("Drop particles", GLFW_KEY_3),

    Verb{"Time", "Play or pause", GLFW_KEY_SPACE, plain,
         [](Viewer& viewer) { viewer.order([](Player& player) { player.play(!player.playing()); }); }},
    Verb{"Time", "Step", GLFW_KEY_RIGHT, repeats, ask_player<&Player::step, 1>},
    Verb{"Time", "Step back", GLFW_KEY_LEFT, repeats, ask_player<&Player::step, -1>},
    Verb{"Time", "Next contact", GLFW_KEY_RIGHT, shift | repeats, go_to_contact<true>},
    Verb{"Time", "Previous contact", GLFW_KEY_LEFT, shift | repeats, go_to_contact<false>},
    Verb{"Time", "Faster", GLFW_KEY_UP, plain, change_speed<true>},
    Verb{"Time", "Slower", GLFW_KEY_DOWN, plain, change_speed<false>},
    Verb{"Time", "Rewind", GLFW_KEY_HOME, plain,
         [](Viewer& viewer) { viewer.order([](Player& player) { player.seek(0); }); }},
    Verb{"Time", "Reset, with the edits", GLFW_KEY_R, plain, ask_player<&Player::reset>},

    Verb{"View", "Frame", GLFW_KEY_F, plain, [](Viewer& viewer) { viewer.frame(); }},
    Verb{"View", "Follow the selection", GLFW_KEY_F, shift,
         [](Viewer& viewer) { viewer.following = !viewer.following; },
         [](const Viewer& viewer) { return viewer.following; }},
    Verb{"View", "The scene's camera", GLFW_KEY_0, plain, [](Viewer& viewer) { viewer.reset_camera(); }},
    flag<&Viewer::camera, &render::Camera::orthographic>("Orthographic", GLFW_KEY_O),
    flag<&Viewer::style, &render::Style::wireframe>("Wireframe", GLFW_KEY_W),
    flag<&Viewer::style, &render::Style::forces>("Force chains", GLFW_KEY_N),
    Verb{"View", "Next colouring", GLFW_KEY_C, plain, next_colours},
    flag<&Viewer::preferences, &Preferences::sidebar>("Sidebar", GLFW_KEY_B),
    drawer<Drawer::events>("Events", GLFW_KEY_E),
    drawer<Drawer::plots>("Plots", GLFW_KEY_P),
    drawer<Drawer::measurements>("Measurements", GLFW_KEY_M),
    Verb{"View", "Larger text", GLFW_KEY_EQUAL, ctrl, zoom_interface<1>},
    Verb{"View", "Smaller text", GLFW_KEY_MINUS, ctrl, zoom_interface<-1>},

    Verb{"Help", "Keys and mouse", GLFW_KEY_F1, plain, show<Dialog::help>},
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

std::string Verb::shortcut() const {
    if (key == no_key) return "";
    return fmt::format("{}{}{}", (keys & ctrl) != 0 ? "Ctrl+" : "", (keys & shift) != 0 ? "Shift+" : "", key_name(key));
}

std::span<const Verb> verbs() { return all_verbs; }

void verb_button(Viewer& viewer, std::string_view name, const char* face) {
    const Verb& verb = *std::ranges::find(all_verbs, name, &Verb::name);
    ImGui::BeginDisabled(!verb.possible(viewer));
    if (ui::tool_button(fmt::format("{}###{}", face, name).c_str(), verb.on(viewer))) verb.perform(viewer);
    ImGui::EndDisabled();
    ui::tip(fmt::format("{}   ({})", name, verb.shortcut()));
}

void obey_keys(Viewer& viewer) {
    const ImGuiIO& io = ImGui::GetIO();
    if (io.WantTextInput || viewer.dialog != Dialog::none) return;
    const int held = (io.KeyCtrl ? ctrl : plain) | (io.KeyShift ? shift : plain);
    for (const Verb& verb : all_verbs) {
        const bool pressed = verb.key != no_key && ImGui::IsKeyPressed(verb.key, (verb.keys & repeats) != 0);
        if (pressed && (verb.keys & ~repeats) == held && verb.possible(viewer)) verb.perform(viewer);
    }
}

}  // namespace carom::app
