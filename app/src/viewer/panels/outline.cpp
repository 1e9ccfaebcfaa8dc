#include <fmt/core.h>

#include "app/src/viewer/panels/panels.hpp"

namespace carom::app::panel {
namespace {

/// Branches with more children than this start closed.
constexpr std::size_t most_open_children = 8;

bool was_deleted(const Collider& collider) {
    return !collider.enabled && std::holds_alternative<shape::Group>(collider.shape);
}

void add_shape(Viewer& viewer, const Shape& shape) {
    const Collider collider{
        .name = std::string(shape_name(shape)), .shape = shape, .transform = {viewer.camera.target}};
    viewer.edit([collider](Player& player) { player.document().add_collider(collider); });
    viewer.select({Selected::Kind::collider, ColliderId(viewer.draft.colliders.size())});
}

void add_emitter(Viewer& viewer, double size) {
    const Emitter emitter{.name = "emitter",
                          .source = source::Disc{4 * viewer.bullet.radius},
                          .transform = {viewer.camera.target + viewer.camera.up() * (2 * size)},
                          .rate = 20,
                          .direction = -viewer.camera.up(),
                          .sizes = RadiusRange{viewer.bullet.radius, viewer.bullet.radius}};
    viewer.edit([emitter](Player& player) { player.document().add_emitter(emitter); });
    viewer.select({Selected::Kind::emitter, EmitterId(viewer.draft.emitters.size())});
}

void add_menu(Viewer& viewer) {
    ImGui::BeginDisabled(!viewer.state.editable);
    if (ImGui::Button(fmt::format("{}  Add", icon::add).c_str(), {-FLT_MIN, 0})) ImGui::OpenPopup("add");
    ImGui::EndDisabled();
    if (!ImGui::BeginPopup("add")) return;

    const double size = render::round_up(viewer.camera.distance / 20);
    const std::array<Shape, 5> shapes{shape::Box{splat(size)}, shape::Sphere{size / 2},
                                      shape::Capsule{{-size / 2, 0, 0}, {size / 2, 0, 0}, size / 4},
                                      shape::Tube{size / 4, size, size}, shape::Plane{viewer.camera.up()}};
    for (const Shape& shape : shapes) {
        if (ImGui::MenuItem(std::string(shape_name(shape)).c_str())) add_shape(viewer, shape);
    }
    if (ImGui::MenuItem("mesh…")) viewer.dialog = Dialog::add_mesh;
    ImGui::Separator();
    if (ImGui::MenuItem("emitter")) add_emitter(viewer, size);
    ImGui::EndPopup();
}

/// Returns whether the row is a branch that is open.
bool outline_row(Viewer& viewer, Selected thing, std::string_view kind, bool enabled, std::size_t children) {
    ImGuiTreeNodeFlags flags = ImGuiTreeNodeFlags_SpanFullWidth | ImGuiTreeNodeFlags_FramePadding |
                               ImGuiTreeNodeFlags_OpenOnArrow | ImGuiTreeNodeFlags_NoTreePushOnOpen;
    if (children == 0) flags |= ImGuiTreeNodeFlags_Leaf;
    if (children <= most_open_children) flags |= ImGuiTreeNodeFlags_DefaultOpen;
    if (viewer.selected == thing) flags |= ImGuiTreeNodeFlags_Selected;

    ImGui::PushID(2 * int(thing.id) + int(thing.kind == Selected::Kind::emitter));
    ImGui::PushStyleColor(ImGuiCol_Text, enabled ? colours::text : colours::faint);
    const bool open = ImGui::TreeNodeEx("row", flags, "%s", viewer.name_of(thing).c_str());
    ImGui::PopStyleColor();
    ImGui::PopID();
    if (ImGui::IsItemClicked() && !ImGui::IsItemToggledOpen()) viewer.select(thing);
    ImGui::SameLine();
    ui::right_aligned(fmt::format("{}  ", enabled ? kind : "off"), colours::faint);
    return open && children > 0;
}

void collider_tree(Viewer& viewer) {
    const std::vector<Collider>& colliders = viewer.draft.colliders;
    std::vector<std::vector<ColliderId>> children(colliders.size() + 1);  // The last list holds the roots.
    for (ColliderId id = 0; id < colliders.size(); ++id) {
        if (!was_deleted(colliders[id])) children[colliders[id].parent.value_or(colliders.size())].push_back(id);
    }

    const float left = ImGui::GetCursorPosX();
    std::vector<std::span<const ColliderId>> unlisted{children.back()};
    while (!unlisted.empty()) {
        if (unlisted.back().empty()) {
            unlisted.pop_back();
            continue;
        }
        const ColliderId id = unlisted.back().front();
        unlisted.back() = unlisted.back().subspan(1);
        ImGui::SetCursorPosX(left + em(0.8F) * float(std::min<std::size_t>(unlisted.size() - 1, 8)));
        if (outline_row(viewer, {Selected::Kind::collider, id}, shape_name(colliders[id].shape),
                        viewer.instant().enabled[id], children[id].size())) {
            unlisted.emplace_back(children[id]);
        }
    }
}

}  // namespace

void outline(Viewer& viewer) {
    const Scene& scene = *viewer.state.scene;
    if (!scene.title.empty()) {
        ImGui::PushTextWrapPos();
        ui::title(scene.title);
        ImGui::PopTextWrapPos();
    }
    if (!scene.description.empty()) ui::paragraph(scene.description);
    ImGui::Spacing();
    ui::fact("Particles", ui::count(viewer.instant().particles.size()));
    ImGui::Spacing();
    ImGui::Separator();

    ImGui::BeginChild("tree", {0, -ImGui::GetFrameHeightWithSpacing()});
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
    ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {em(0.2F), em(0.2F)});
    for (EmitterId id = 0; id < viewer.draft.emitters.size(); ++id) {
        outline_row(viewer, {Selected::Kind::emitter, id}, "emitter", viewer.draft.emitters[id].enabled, 0);
    }
    collider_tree(viewer);
    ImGui::PopStyleVar(2);
    ImGui::EndChild();
    add_menu(viewer);
}

}  // namespace carom::app::panel
