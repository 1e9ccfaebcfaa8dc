#pragma once

#include <array>
#include <deque>
#include <filesystem>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "app/src/viewer/preferences.hpp"
#include "app/src/viewer/theme.hpp"

struct GLFWwindow;

namespace carom::app {

/// The one window, with its OpenGL context and Dear ImGui.
class Window {
public:
    /// Throws an `Error` that points to the other commands if there is no display, or no OpenGL 3.3.
    explicit Window(const Placement& placement);
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;
    ~Window();

    /// Sleeps until something happens, or for at most this long. Returns at once if the interface has yet to settle.
    void wait(double seconds);
    /// Ends a `wait`, from any thread.
    static void wake();

    void begin_frame(float zoom);
    void end_frame();

    void set_title(const std::string& title);
    void hide();
    [[nodiscard]] const Placement& placement() const { return placement_; }
    [[nodiscard]] bool take_close_request();
    [[nodiscard]] std::vector<std::filesystem::path> take_dropped_files() { return std::exchange(dropped_, {}); }

private:
    struct Move {
        float x, y;
    };
    struct Button {
        int button;
        bool down;
    };
    struct Key {
        int key;
        bool down;
    };
    struct Letter {
        unsigned code;
    };
    struct Scroll {
        float amount;
    };
    using Input = std::variant<Move, Button, Key, Letter, Scroll>;

    void listen();
    void feed_input();

    std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)> handle_;
    Theme theme_;
    std::string title_;
    Placement placement_;
    std::vector<std::filesystem::path> dropped_;

    std::deque<Input> inputs_;
    ImVec2 pointer_{-FLT_MAX, -FLT_MAX};
    std::array<bool, 3> buttons_{};
    int unsettled_frames_ = 3;
};

}  // namespace carom::app
