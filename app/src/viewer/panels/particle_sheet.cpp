#include <fmt/core.h>

#include "app/src/viewer/panels/panels.hpp"
#include "carom/check/wording.hpp"
#include "carom/math/euler.hpp"

namespace carom::app::panel {
namespace {

void clump_facts(const Clump& clump, const Particle& particle) {
    ui::fact("Clump", fmt::format("{}, {}", clump.name, counted(clump.spheres.size(), "sphere")));
    const auto [yaw, pitch, roll] = to_euler(particle.orientation);
    ui::fact("Yaw, pitch, roll", fmt::format("{:.1f}°, {:.1f}°, {:.1f}°", yaw + 0.0, pitch + 0.0, roll + 0.0));
}

void state_facts(const Viewer& viewer, const Particle& particle) {
    ui::fact("Position", words_for(without_rounding_noise(particle.position), 5) + " m");
    ui::fact("Velocity", words_for(without_rounding_noise(particle.velocity), 4) + " m/s");
    if (particle.spin != Vec3d{}) ui::fact("Spin", words_for(without_rounding_noise(particle.spin), 4) + " rad/s");
    ui::fact("Radius, mass", ui::quantity(particle.radius, "m") + ", " + ui::quantity(1000 * particle.mass, "g"));
    if (particle.clump) clump_facts(viewer.instant().scenery->settings.clumps.at(*particle.clump), particle);
    if (particle.material) ui::fact("Material", viewer.draft.settings.materials[*particle.material].name);

    int contacts = 0;
    double load = 0;
    for (const Contact& contact : viewer.instant().contacts) {
        if (contact.particle != particle.id && !(contact.pair && contact.other == particle.id)) continue;
        ++contacts;
        load += dot(contact.force, contact.normal);
    }
    if (contacts > 0) ui::fact("Load", fmt::format("{} in {}", ui::quantity(load, "N"), counted(contacts, "contact")));
}

void event_facts(const Viewer& viewer, const Event& event) {
    ui::heading(fmt::format("{} at {:.9g} s", name_of(event.kind), event.time));
    ui::fact("Point", words_for(without_rounding_noise(event.point), 5) + " m");
    ui::fact("Normal", words_for(without_rounding_noise(event.normal), 4));
    ui::fact("Speed, impulse", fmt::format("{:.4g} m/s, {:.4g} N s", event.speed, event.impulse));
    if (!viewer.state.derivation) ui::fact("With", viewer.name_of(other_of(event)));
}

void choose_other(Viewer& viewer, const Participant& shown) {
    const auto kind = shown.kind == Participant::Kind::particle ? Selected::Kind::particle : Selected::Kind::collider;
    ui::label("Against", "Or Ctrl+click a collider or another particle in the picture.");
    if (!ImGui::BeginCombo("##against", viewer.name_of({kind, shown.id}).c_str())) return;
    if (ImGui::Selectable("(whatever comes next)", viewer.against == Participant{})) viewer.against = {};
    for (ColliderId id = 0; id < viewer.draft.colliders.size(); ++id) {
        if (std::holds_alternative<shape::Group>(viewer.draft.colliders[id].shape)) continue;
        const Participant collider{Participant::Kind::collider, id};
        if (ImGui::Selectable(viewer.name_of({Selected::Kind::collider, id}).c_str(), viewer.against == collider)) {
            viewer.against = collider;
        }
    }
    ImGui::EndCombo();
}

void show_derivation(Viewer& viewer, const Derivation& derivation) {
    if (derivation.other != Participant{}) choose_other(viewer, derivation.other);
    ui::paragraph(derivation.verdict, derivation.touch ? colours::good : colours::text);
    for (const auto& [title, lines] : derivation.sections) {
        ImGui::Spacing();
        ui::title(title);
        for (const auto& [name, value] : lines) ui::fact(name, value);
    }
}

}  // namespace

void particle_sheet(Viewer& viewer) {
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {em(0.5F), em(0.2F)});
    const Particle* particle = viewer.selected_particle();
    if (particle == nullptr) {
        ui::paragraph("It is not in the world at this time.");
    } else {
        state_facts(viewer, *particle);
        if (viewer.state.focus && involves(*viewer.state.focus, particle->id)) event_facts(viewer, *viewer.state.focus);
        ImGui::Spacing();
        ImGui::Separator();
        ImGui::Spacing();
        if (viewer.state.derivation) {
            show_derivation(viewer, *viewer.state.derivation);
        } else {
            ui::paragraph("Pause to see what it hits next, and the derivation.");
        }
    }
    ImGui::PopStyleVar();
}

}  // namespace carom::app::panel
