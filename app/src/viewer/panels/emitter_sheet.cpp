#include "app/src/viewer/panels/panels.hpp"

namespace carom::app::panel {
namespace {

bool flow_fields(const Viewer& viewer, Emitter& emitter) {
    bool changed = emitter.mass_rate > 0 ? ui::number("Rate", emitter.mass_rate, "kg/s", 0, 1e-30)
                                         : ui::number("Rate", emitter.rate, "a second");
    changed |= ui::number("Speed", emitter.speed, "m/s");
    changed |= ui::vector("Direction", emitter.direction, 0.005);
    changed |= ui::choice("Spread", emitter.spread, scene_words::spreads);
    if (double degrees = to_degrees(emitter.cone);
        emitter.spread == Spread::cone && ui::slider("Half angle", degrees, 0, 90, "%.0f°")) {
        emitter.cone = to_radians(degrees);
        changed = true;
    }
    if (auto* disc = std::get_if<source::Disc>(&emitter.source))
        changed |= ui::number("Disc radius", disc->radius, "m");
    if (auto* box = std::get_if<source::Box>(&emitter.source))
        changed |= ui::vector("Box size", box->size, viewer.length_step());
    return changed;
}

bool size_fields(Sizes& sizes) {
    auto* range = std::get_if<RadiusRange>(&sizes);
    if (range == nullptr) {
        ui::fact("Radius", "from a sieve table");
        return false;
    }
    const bool least = ui::number("Least radius", range->low, "m");
    if (least) range->high = max(range->low, range->high);
    return ui::number("Most radius", range->high, "m", 0, range->low) || least;
}

}  // namespace

void emitter_sheet(Viewer& viewer, Emitter& emitter) {
    bool changed = ui::toggle("Switched on", emitter.enabled);
    changed |= placement_fields(viewer, emitter.transform);
    ui::heading("Flow");
    changed |= flow_fields(viewer, emitter);
    ui::heading("Particles");
    changed |= size_fields(emitter.sizes);
    changed |= material_field(viewer, emitter.particle.material);
    if (changed) viewer.commit_selected();
}

}  // namespace carom::app::panel
