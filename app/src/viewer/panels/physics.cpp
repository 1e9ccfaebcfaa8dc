#include "app/src/viewer/panels/key_fields.hpp"
#include "app/src/viewer/panels/panels.hpp"

namespace carom::app::panel {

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
        if (const Material before = material; key_fields(viewer, material)) {
            const auto change = action::SetMaterial::between(id, before, material);
            viewer.edit([change](Player& player) { player.document().set_material(change); });
        }
        ImGui::PopID();
        ++id;
    }
    ImGui::EndDisabled();
}

}  // namespace carom::app::panel
