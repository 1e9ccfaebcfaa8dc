#pragma once

#include <imgui.h>

#include "carom/render/palette.hpp"

namespace carom::app {

/// Dear ImGui with carom's fonts and colours, drawing with the current OpenGL context.
class Theme {
public:
    Theme();
    Theme(const Theme&) = delete;
    Theme& operator=(const Theme&) = delete;
    ~Theme();

    /// Call this between frames. `zoom` is the window units in a point, and `density` is the pixels in a window unit.
    void rescale(float zoom, float density);

private:
    float zoom_ = 0, density_ = 0;
};

/// The height of `count` lines of text. All sizes in the interface are given in this unit.
[[nodiscard]] float em(float count = 1);
/// The window units in a point.
[[nodiscard]] float dot_size();
[[nodiscard]] ImFont* bold_font();

[[nodiscard]] constexpr ImU32 to_imgui(Colour colour, int alpha = 255) {
    return IM_COL32(colour.red, colour.green, colour.blue, alpha);
}

namespace colours {

inline constexpr ImU32 text = to_imgui(render::hex(0xe3e8f0));
inline constexpr ImU32 faint = to_imgui(render::hex(0x8f9bae));
inline constexpr ImU32 panel = to_imgui(render::hex(0x14181f));
inline constexpr ImU32 card = to_imgui(render::hex(0x171c24), 242);
inline constexpr ImU32 field = to_imgui(render::hex(0x252c38));
inline constexpr ImU32 line = to_imgui(render::hex(0x2c3442));
inline constexpr ImU32 hover = to_imgui(render::hex(0x343e4f));
inline constexpr ImU32 chosen = to_imgui(render::hex(0x2f5596));
inline constexpr ImU32 accent = to_imgui(render::hex(0x6aa6ff));
inline constexpr ImU32 selection = to_imgui(render::hex(0xffd14d));
inline constexpr ImU32 good = to_imgui(render::palette::impact);
inline constexpr ImU32 bad = to_imgui(render::hex(0xff7585));
inline constexpr ImU32 axes[3] = {to_imgui(render::hex(0xf56c7c)), to_imgui(render::hex(0x62d48c)),
                                  to_imgui(render::hex(0x54a8f7))};

}  // namespace colours

// Glyphs of Font Awesome 4.
namespace icon {

inline constexpr const char *play = "\uf04b", *pause = "\uf04c", *step_back = "\uf048", *step_on = "\uf051";
inline constexpr const char *earlier = "\uf100", *later = "\uf101", *reset = "\uf0e2", *close = "\uf00d";
inline constexpr const char *pointer = "\uf245", *shoot = "\uf05b", *drop = "\uf043", *frame = "\uf0b2";
inline constexpr const char *follow = "\uf03d", *cube = "\uf1b2", *chain = "\uf1e0", *table = "\uf0ca";
inline constexpr const char *plot = "\uf201", *add = "\uf067", *trash = "\uf1f8", *folder = "\uf07b";
inline constexpr const char *file = "\uf016", *up = "\uf062", *warning = "\uf071", *sidebar = "\uf0db";

}  // namespace icon

}  // namespace carom::app
