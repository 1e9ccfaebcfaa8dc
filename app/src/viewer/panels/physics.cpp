#include "app/src/viewer/panels/panels.hpp"

namespace carom::app::panel {
namespace {

bool material_fields(Material& material) {
    bool changed = ui::slider("Restitution", material.restitution, 0, 1, "%.2f",
                              "The share of the approach speed that a bounce gives back.");
    changed |= ui::slider("Friction", material.friction, 0, 1.5, "%.2f", "Coulomb's coefficient.");
    changed |= ui::slider("Rolling", material.rolling_friction, 0, 0.5, "%.3f",
                          "Rolling friction: the resisting torque over radius times normal force.");
    changed |= ui::slider("Diffuse", material.diffuse, 0, 1, "%.2f",
                          "A collider's share of impacts sent off by the cosine law.");
    changed |= ui::number("Density", material.density, "kg/m³", 0, 1e-9,
                          "It counts for particles made from now on, or after a reset.");
    return changed;
}

}  // namespace

void physics(Viewer& viewer) {
    WorldSettings& settings = viewer.draft.settings;
    ImGui::BeginDisabled(!viewer.state.editable);
    if (ui::vector("Gravity", settings.gravity, 0.05, "m/s². Drag a number, or click it to type.")) {
        viewer.edit([gravity = settings.gravity](Player& player) { player.document().set_gravity(gravity); });
    }
    ui::fact("Step", ui::quantity(settings.dt, "s"));

    for (MaterialId id = 0; Material & material : settings.materials) {
        ImGui::PushID(id);
        ui::heading(material.name);
        if (material_fields(material)) {
            viewer.edit([id, material](Player& player) { player.document().set_material(id, material); });
        }
        ImGui::PopID();
        ++id;
    }
    ImGui::EndDisabled();
}

}  // namespace carom::app::panel
