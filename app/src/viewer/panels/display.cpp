#include <algorithm>

#include "app/src/viewer/panels/panels.hpp"

namespace carom::app::panel {
namespace {

void clip_fields(Viewer& viewer) {
    constexpr std::array<std::string_view, 4> axes{"none", "x", "y", "z"};
    std::optional<render::Clip>& clip = viewer.style.clip;
    const Bounds& view_bounds = viewer.state.view_bounds;

    if (int axis = clip ? clip->axis + 1 : 0; ui::choice("Clip plane", axis, axes, "Cuts the scene open.")) {
        clip.reset();
        if (axis-- > 0) clip = render::Clip{axis, view_bounds.centre()[axis], viewer.camera.forward()[axis] > 0};
    }
    if (!clip) return;
    ui::slider("Cut at", clip->position, view_bounds.low[clip->axis], view_bounds.high[clip->axis], "%.4g m");
    ui::toggle("Keep the other side", clip->flipped);
}

}  // namespace

void display(Viewer& viewer) {
    render::Style& style = viewer.style;

    ui::title("Particles");
    ui::choice("Colour by", style.colour_by, colour_by_names);
    ui::slider("Trails", style.trails, 0, 1200 * viewer.dt(), style.trails > 0 ? "%.2g s" : "the selection's",
               "Of up to 128 particles. They bend at the true contacts.");
    ui::toggle("Impacts", style.impacts,
               "A ring at each point of impact and its normal, larger for a greater impulse.");
    ui::toggle("Force chains", style.forces, "Shrinks the balls, and draws the lasting contacts between them.");
    if (std::ranges::any_of(viewer.draft.settings.clumps, [](const Clump& clump) { return clump.mesh != nullptr; }))
        ui::toggle("Clump meshes", style.clump_meshes,
                   "Draws the meshes that clumps stand for. Their spheres collide.");

    ui::heading("Colliders");
    if (std::ranges::count(viewer.state.scene->measurements, Measurement::Kind::map, &Measurement::kind) > 0) {
        ui::toggle("Surface maps", style.maps, "Paints what has happened to each triangle since the start.");
        if (style.maps) ui::choice("Paint", style.map, map_quantity_names);
    }
    ui::choice("See through", style.see_through, render::see_through_names);
    clip_fields(viewer);
    ui::toggle("Wireframe", style.wireframe);

    ui::heading("Picture");
    ui::slider("Field of view", viewer.camera.fov, 10, 100, "%.0f°");
    ui::toggle("Orthographic", viewer.camera.orthographic);
    ui::toggle("Ground grid", style.grid);
    ui::toggle("Shadows", style.shadows);
    ui::toggle("Anti-aliasing", style.antialias);
}

}  // namespace carom::app::panel
