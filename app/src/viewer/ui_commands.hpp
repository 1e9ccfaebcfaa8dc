#pragma once

#include <span>
#include <string>

#include "app/src/viewer/viewer.hpp"

namespace carom::app {

/// Something that the user can ask for. Menus, buttons, keys and the help all come from one list of these.
struct UiCommand {
    enum Keys : std::uint8_t { plain = 0, ctrl = 1, shift = 2, repeats = 4 };

    std::string_view menu;
    const char* name;
    int key;  ///< GLFW's code, or 0.
    int keys;
    void (*perform)(Viewer&);
    bool (*is_on)(const Viewer&) = nullptr;
    bool (*is_possible)(const Viewer&) = nullptr;

    [[nodiscard]] bool on(const Viewer& viewer) const { return is_on != nullptr && is_on(viewer); }
    [[nodiscard]] bool possible(const Viewer& viewer) const { return is_possible == nullptr || is_possible(viewer); }
    /// "Ctrl+S", or nothing.
    [[nodiscard]] std::string shortcut() const;
};

inline constexpr std::array menus{"File", "Edit", "Time", "View", "Help"};

[[nodiscard]] std::span<const UiCommand> ui_commands();

/// A button for the command of this name, with the name and the key as its tip.
void command_button(Viewer& viewer, std::string_view name, const char* face);

void handle_shortcuts(Viewer& viewer);

}  // namespace carom::app
