#include "app/src/viewer/window.hpp"

#include <GLFW/glfw3.h>
#include <backends/imgui_impl_glfw.h>
#include <backends/imgui_impl_opengl3.h>
#include <fmt/core.h>

#include "carom/render/gl.hpp"
#include "carom/sim/error.hpp"

namespace carom::app {
namespace {

/// Dear ImGui learns sizes from the frame before, so a change takes a few frames to show in full.
constexpr int frames_to_settle = 3;

[[noreturn]] void refuse_window(std::string_view reason) {
    const char* detail = nullptr;
    glfwGetError(&detail);
    const std::string message = fmt::format(
        "cannot open a window: {}{}\n"
        "With no window, 'carom render SCENE --time T --output F.png' draws the same picture, and 'carom run SCENE' "
        "simulates.",
        reason, detail != nullptr ? fmt::format(" ({})", detail) : "");
    glfwTerminate();
    throw Error(message);
}

bool on_a_monitor(int x, int y) {
    int count = 0;
    GLFWmonitor** monitors = glfwGetMonitors(&count);
    for (GLFWmonitor* monitor : std::span(monitors, count)) {
        int left = 0, top = 0, width = 0, height = 0;
        glfwGetMonitorWorkarea(monitor, &left, &top, &width, &height);
        if (x >= left && y >= top && x < left + width && y < top + height) return true;
    }
    return false;
}

Placement first_placement() {
    GLFWmonitor* monitor = glfwGetPrimaryMonitor();
    if (monitor == nullptr) return {.width = 1280, .height = 720};
    int left = 0, top = 0, width = 0, height = 0;
    glfwGetMonitorWorkarea(monitor, &left, &top, &width, &height);
    const int wide = std::min(width, std::max(1280, width * 3 / 4)),
              high = std::min(height, std::max(720, height * 3 / 4));
    return {left + (width - wide) / 2, top + (height - high) / 2, wide, high};
}

GLFWwindow* open_window(Placement placement) {
    if (glfwInit() == GLFW_FALSE) refuse_window("there is no display");
    if (placement.width <= 0 || placement.height <= 0 || !on_a_monitor(placement.x, placement.y)) {
        placement = first_placement();
    }

    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_DEPTH_BITS, 0);
    glfwWindowHint(GLFW_STENCIL_BITS, 0);
    glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
    glfwWindowHintString(GLFW_X11_CLASS_NAME, "carom");
    GLFWwindow* window = glfwCreateWindow(placement.width, placement.height, "carom", nullptr, nullptr);
    if (window != nullptr) glfwMakeContextCurrent(window);
    if (window == nullptr || !render::gl::load(glfwGetProcAddress)) refuse_window("the display has no OpenGL 3.3");

    glfwSwapInterval(1);
    glfwSetWindowSizeLimits(window, 640, 400, GLFW_DONT_CARE, GLFW_DONT_CARE);
    glfwSetWindowPos(window, placement.x, placement.y);
    if (placement.maximized) glfwMaximizeWindow(window);
    glfwShowWindow(window);
    return window;
}

/// GLFW names keys by where they lie on a US keyboard, but Ctrl+Z should be on the key that says Z.
int labelled_key(int key, int scancode) {
    const char* label = glfwGetKeyName(key, scancode);
    return label != nullptr && label[0] >= 'a' && label[0] <= 'z' ? GLFW_KEY_A + (label[0] - 'a') : key;
}

}  // namespace

Window::Window(const Placement& placement)
    : handle_(open_window(placement), [](GLFWwindow*) { glfwTerminate(); }), placement_(placement) {
    ImGui_ImplGlfw_InitForOpenGL(handle_.get(), false);
    listen();
}

Window::~Window() { ImGui_ImplGlfw_Shutdown(); }

void Window::listen() {
    static constexpr auto self = [](GLFWwindow* handle) -> Window& {
        return *static_cast<Window*>(glfwGetWindowUserPointer(handle));
    };
    GLFWwindow* window = handle_.get();
    glfwSetWindowUserPointer(window, this);
    glfwSetCursorPosCallback(window, [](GLFWwindow* handle, double x, double y) {
        self(handle).inputs_.emplace_back(Move{float(x), float(y)});
    });
    glfwSetCursorEnterCallback(window, [](GLFWwindow* handle, int entered) {
        double x = -FLT_MAX, y = -FLT_MAX;
        if (entered != 0 || ImGui::IsAnyMouseDown()) glfwGetCursorPos(handle, &x, &y);
        self(handle).inputs_.emplace_back(Move{float(x), float(y)});
    });
    glfwSetMouseButtonCallback(window, [](GLFWwindow* handle, int button, int action, int /*mods*/) {
        if (button < 3) self(handle).inputs_.emplace_back(Button{button, action == GLFW_PRESS});
    });
    glfwSetKeyCallback(window, [](GLFWwindow* handle, int key, int scancode, int action, int /*mods*/) {
        if (action == GLFW_REPEAT || key < 0) return;
        self(handle).inputs_.emplace_back(Key{labelled_key(key, scancode), action == GLFW_PRESS});
    });
    glfwSetCharCallback(window,
                        [](GLFWwindow* handle, unsigned code) { self(handle).inputs_.emplace_back(Letter{code}); });
    glfwSetScrollCallback(window, [](GLFWwindow* handle, double /*sideways*/, double amount) {
        self(handle).inputs_.emplace_back(Scroll{float(amount)});
    });
    glfwSetDropCallback(window, [](GLFWwindow* handle, int count, const char** paths) {
        self(handle).dropped_.assign(paths, paths + count);
    });
}

void Window::wait(double seconds) {
    if (unsettled_frames_ > 0 || !inputs_.empty()) {
        glfwPollEvents();
        --unsettled_frames_;
    } else {
        std::isinf(seconds) ? glfwWaitEvents() : glfwWaitEventsTimeout(std::max(seconds, 1e-3));
        unsettled_frames_ = 1;
    }
    if (!inputs_.empty()) unsettled_frames_ = frames_to_settle;
}

void Window::wake() { glfwPostEmptyEvent(); }

// Dear ImGui 1.86 samples the input state once a frame, so on a slow frame it would miss a quick click or key press.
// The inputs are therefore queued, and each frame gets as many of them as it can tell apart.
void Window::feed_input() {
    ImGuiIO& io = ImGui::GetIO();
    bool moved = false, keyed = false;
    for (; !inputs_.empty(); inputs_.pop_front()) {
        const Input& input = inputs_.front();
        if (const auto* move = std::get_if<Move>(&input)) {
            pointer_ = {move->x, move->y};
            moved = true;
        } else if (const auto* letter = std::get_if<Letter>(&input)) {
            io.AddInputCharacter(letter->code);
            keyed = true;
        } else if (const auto* scroll = std::get_if<Scroll>(&input)) {
            io.MouseWheel += scroll->amount;
        } else if (const auto* key = std::get_if<Key>(&input)) {
            if (keyed) break;
            ImGui_ImplGlfw_KeyCallback(handle_.get(), key->key, 0, key->down ? GLFW_PRESS : GLFW_RELEASE, 0);
            keyed = true;
        } else {
            if (moved || keyed) break;
            buttons_[std::get<Button>(input).button] = std::get<Button>(input).down;
            inputs_.pop_front();
            break;
        }
    }
    io.MousePos = pointer_;
    std::ranges::copy(buttons_, io.MouseDown);
}

void Window::begin_frame(float zoom) {
    int width = 0, height = 0, pixels = 0;
    float content_scale = 1;
    glfwGetWindowSize(handle_.get(), &width, &height);
    glfwGetFramebufferSize(handle_.get(), &pixels, nullptr);
    glfwGetWindowContentScale(handle_.get(), &content_scale, nullptr);
    const float density = width > 0 && pixels > 0 ? float(pixels) / float(width) : 1;
    theme_.rescale(zoom * content_scale / density, density);

    placement_.maximized = glfwGetWindowAttrib(handle_.get(), GLFW_MAXIMIZED) != 0;
    if (!placement_.maximized) {
        placement_ = {.width = width, .height = height};
        glfwGetWindowPos(handle_.get(), &placement_.x, &placement_.y);
    }

    ImGui_ImplOpenGL3_NewFrame();
    ImGui_ImplGlfw_NewFrame();
    feed_input();
    ImGui::NewFrame();
}

void Window::end_frame() {
    ImGui::Render();
    ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
    glfwSwapBuffers(handle_.get());
}

void Window::set_title(const std::string& title) {
    if (title != title_) glfwSetWindowTitle(handle_.get(), title.c_str());
    title_ = title;
}

void Window::hide() { glfwHideWindow(handle_.get()); }

bool Window::take_close_request() {
    const bool requested = glfwWindowShouldClose(handle_.get()) != 0;
    glfwSetWindowShouldClose(handle_.get(), GLFW_FALSE);
    return requested;
}

}  // namespace carom::app
