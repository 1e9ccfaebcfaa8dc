#include "render/src/painting.hpp"

#include <algorithm>

#include "carom/render/colouring.hpp"

namespace carom::render {
namespace {

constexpr std::array<const char*, map_quantity_names.size()> map_titles{
    "Hits", "Impulse (N s)", "Pressure (Pa)", "Mass (kg)", "Impact wear (m)", "Sliding wear (m)"};

/// The value that 99% of the marked area stays under. The maximum would not do, as one hit on a tiny triangle would
/// leave all the rest in one colour.
double top_of_maps(std::span<const SurfaceMap> maps, std::size_t quantity) {
    std::vector<std::pair<double, double>> marked;
    double area = 0;
    for (const SurfaceMap& map : maps) {
        const std::vector<double>& values = map.values[quantity];
        const std::size_t stride = (values.size() - std::size_t(std::ranges::count(values, 0.0))) / 16384 + 1;
        for (std::size_t index = 0, seen = 0; index < values.size(); ++index) {
            if (values[index] == 0 || seen++ % stride != 0) continue;
            area += marked.emplace_back(abs(values[index]), map.areas[index] * double(stride)).second;
        }
    }
    std::ranges::sort(marked, std::greater());
    double above = 0;
    for (const auto& [value, piece] : marked) {
        above += piece;
        if (above >= 0.01 * area) return value;
    }
    return 0;
}

}  // namespace

void paint_maps(const Instant& instant, const Style& style, Frame& frame) {
    if (!style.maps || instant.maps.empty()) return;
    const auto quantity = std::size_t(style.map);
    const double top = round_up(top_of_maps(instant.maps, quantity));
    frame.map_legend = {.title = map_titles[quantity], .high = top};
    for (DrawnCollider& drawn : frame.colliders) {
        const auto map = std::ranges::lower_bound(instant.maps, drawn.id, {}, &SurfaceMap::collider);
        if (map == instant.maps.end() || map->collider != drawn.id) continue;
        drawn.first_paint = std::uint32_t(frame.paints.size());
        drawn.colour = with_opacity(drawn.colour.colour, style.see_through == SeeThrough::all ? 0.5 : 1);
        for (const double value : map->values[quantity])
            frame.paints.push_back({value == 0 ? palette::unmarked : ramp(top > 0 ? abs(value) / top : 1)});
    }
}

}  // namespace carom::render
