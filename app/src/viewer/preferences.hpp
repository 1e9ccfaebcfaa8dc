#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "carom/render/camera.hpp"

namespace carom::app {

/// Where the window lies on the screen. A width of 0 means that this has not been chosen yet.
struct Placement {
    int x = 0, y = 0, width = 0, height = 0;
    bool maximized = false;
};

enum class Drawer : std::uint8_t { closed, events, plots, measurements };

/// What the viewer remembers from one start to the next, in $XDG_STATE_HOME/carom/viewer.
struct Preferences {
    struct View {
        std::filesystem::path file;
        /// The scene's own camera. If that has changed since, the remembered camera is not used.
        render::Camera given;
        render::Camera camera;
    };

    Placement window{};
    float zoom = 1;
    bool sidebar = true;
    Drawer drawer = Drawer::closed;
    std::vector<View> views{};  ///< The latest first.

    /// Whatever cannot be read keeps its default.
    [[nodiscard]] static Preferences load();
    /// Throws `Error`.
    void save() const;

    [[nodiscard]] std::optional<render::Camera> camera_for(const std::filesystem::path& file,
                                                           const render::Camera& given) const;
    void remember(View view);
};

inline constexpr float least_zoom = 0.75F, greatest_zoom = 3;

}  // namespace carom::app
