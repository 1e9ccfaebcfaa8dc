#include "app/src/viewer/panels/key_fields.hpp"
#include "app/src/viewer/panels/panels.hpp"

namespace carom::app::panel {
namespace {

bool flow_fields(const Viewer& viewer, Emitter& emitter) {
    const std::string_view other_rate = emitter.mass_rate > 0 ? "rate" : "mass_rate";
    const bool changed =
        key_fields(viewer, emitter, {other_rate, emitter.spread == Spread::cone ? "" : "cone_degrees"});
    return std::visit([&](auto& source) { return key_fields(viewer, source); }, emitter.source) || changed;
}

bool size_fields(Sizes& sizes) {
    auto* range = std::get_if<RadiusRange>(&sizes);
    if (range == nullptr) {
        ui::fact("Radius", "from a sieve table");
        return false;
    }
    const bool least = ui::number("Least radius", range->low, "m");
    if (least) range->high = max(range->low, range->high);
    return ui::number("Most radius", range->high, "m", {range->low}) || least;
}

}  // namespace

void emitter_sheet(Viewer& viewer, Emitter& emitter) {
    bool changed = placement_fields(viewer, emitter.transform);
    ui::heading("Flow");
    changed |= flow_fields(viewer, emitter);
    ui::heading("Particles");
    changed |= size_fields(emitter.sizes);
    changed |= key_fields(viewer, emitter.particle);
    if (changed) viewer.commit_selected();
}

}  // namespace carom::app::panel
