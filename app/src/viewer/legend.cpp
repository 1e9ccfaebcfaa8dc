#include "app/src/viewer/legend.hpp"

#include <fmt/core.h>

namespace carom::app {
namespace {

constexpr float ramp_width = 11;

void draw_ramp(ImDrawList& canvas, ImVec2 corner, const render::Legend& legend, ImU32 colours) {
    constexpr int bands = 16;
    const float width = em(ramp_width), height = em(0.5F);
    for (int band = 0; band < bands; ++band) {
        const ImU32 left = to_imgui(render::ramp(double(band) / bands)),
                    right = to_imgui(render::ramp((band + 1.0) / bands));
        canvas.AddRectFilledMultiColor(corner + ImVec2(width * float(band) / bands, 0),
                                       corner + ImVec2(width * float(band + 1) / bands, height), left, right, right,
                                       left);
    }
    for (const float fraction : {0.0F, 0.5F, 1.0F}) {
        const double value = std::lerp(legend.low, legend.high, fraction);
        const std::string number =
            abs(value) >= 1000 && abs(value) < 1e8 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
        const float x = fraction * (width - ImGui::CalcTextSize(number.c_str()).x);
        canvas.AddText(ImFloor(corner + ImVec2(x, height + em(0.2F))), colours, number.c_str());
    }
}

void draw_legend(ImDrawList& canvas, const ImRect& picture, const render::Legend& legend, Colour background) {
    if (legend.title.empty()) return;
    const ImU32 colours = render::is_light(background) ? colours::panel : colours::text;

    const std::size_t rows = legend.swatches.size();
    float width = rows == 0 ? em(ramp_width) : ImGui::CalcTextSize(legend.title.c_str()).x;
    for (const auto& swatch : legend.swatches)
        width = std::max(width, em(1.2F) + ImGui::CalcTextSize(swatch.name.c_str()).x);
    const float height = rows == 0 ? em(1.7F) : em(1.2F) * float(rows);
    ImVec2 corner(picture.Min.x + em(1.4F), picture.Max.y - em(1.1F) - height);
    canvas.AddRectFilled(corner - ImVec2(em(0.7F), em(1.9F)), corner + ImVec2(width + em(0.7F), height + em(0.4F)),
                         to_imgui(background, 190), em(0.45F));
    canvas.AddText(bold_font(), em(), corner - ImVec2(0, em(1.4F)), colours, legend.title.c_str());

    if (rows == 0) draw_ramp(canvas, corner, legend, colours);
    for (const auto& [name, colour] : legend.swatches) {
        canvas.AddCircleFilled(corner + ImVec2(em(0.4F), em(0.5F)), em(0.36F), to_imgui(colour));
        canvas.AddText(corner + ImVec2(em(1.2F), 0), colours, name.c_str());
        corner.y += em(1.2F);
    }
}

}  // namespace

void draw_legends(ImDrawList& canvas, const ImRect& picture, const render::Frame& frame, Colour background) {
    draw_legend(canvas, picture, frame.legend, background);
    const ImVec2 beside(frame.legend.title.empty() ? 0 : em(13), 0);
    draw_legend(canvas, {picture.Min + beside, picture.Max}, frame.map_legend, background);
}

}  // namespace carom::app
