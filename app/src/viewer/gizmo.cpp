#include "app/src/viewer/gizmo.hpp"

#include "carom/math/geometry.hpp"

namespace carom::app {
namespace {

using Handle = Gizmo::Handle;

constexpr std::array<Handle, 6> all_handles{{{0, true}, {1, true}, {2, true}, {0, false}, {1, false}, {2, false}}};

Vec3d unit(int axis) {
    Vec3d direction;
    direction[axis % 3] = 1;
    return direction;
}

/// The selected object's transform in `Viewer::draft`, and the pose of its parent.
struct GizmoTarget {
    Transformd* transform = nullptr;
    Transformd parent{};

    [[nodiscard]] Transformd pose() const { return parent * *transform; }
};

std::optional<GizmoTarget> target_of(Viewer& viewer) {
    if (!viewer.state.editable || viewer.tool != Tool::select) return std::nullopt;
    const auto target = [&](auto& thing) {
        return GizmoTarget{&thing.transform, thing.parent ? viewer.instant().poses[*thing.parent] : Transformd{}};
    };
    if (Emitter* emitter = viewer.selected_emitter()) return target(*emitter);
    // Keyframes overrule the position and the rotation.
    Collider* collider = viewer.selected_collider();
    if (collider != nullptr && collider->motion.keyframes.empty()) return target(*collider);
    return std::nullopt;
}

/// The handle as a polyline on the screen. It is empty if the handle is seen so nearly end on that it could not be
/// dragged accurately.
std::vector<ImVec2> outline(const Viewer& viewer, const Vec3d& centre, Handle handle) {
    const double facing = abs(dot(unit(handle.axis), viewer.camera.forward()));
    if (handle.turns ? facing < 0.12 : facing > 0.98) return {};

    const double reach = em(5.5F) * viewer.camera.pixel_width(centre, viewer.size());
    std::vector<ImVec2> points;
    constexpr int pieces = 12;
    for (int piece = 0; piece <= pieces; ++piece) {
        const double fraction = double(piece) / pieces, angle = to_radians(14 + 62 * fraction);
        const Vec3d offset =
            handle.turns ? (unit(handle.axis + 1) * std::cos(angle) + unit(handle.axis + 2) * std::sin(angle)) * 0.7
                         : unit(handle.axis) * (0.15 + 0.85 * fraction);
        const std::optional<ImVec2> point = viewer.on_screen(centre + offset * reach);
        if (!point) return {};
        points.push_back(*point);
    }
    return points;
}

std::optional<Handle> handle_under_pointer(const Viewer& viewer, const Vec3d& centre) {
    std::optional<Handle> nearest;
    float least = em(0.5F) * em(0.5F);
    for (const Handle handle : all_handles) {
        for (const ImVec2 point : outline(viewer, centre, handle)) {
            const float distance = ImLengthSqr(point - ImGui::GetMousePos());
            if (distance < least) least = distance, nearest = handle;
        }
    }
    return nearest;
}

/// Where the pointer's ray meets the plane of an arc, or passes nearest to the line of an arrow.
Vec3d point_on(const Viewer& viewer, const Vec3d& centre, Handle handle) {
    const auto [origin, direction] = viewer.camera.ray(viewer.pointer(), viewer.size());
    const Vec3d axis = unit(handle.axis);
    if (handle.turns) return origin + direction * (dot(centre - origin, axis) / dot(direction, axis));
    return centre + axis * fraction_along(reject(origin - centre, direction), {}, reject(axis, direction));
}

}  // namespace

void Gizmo::draw(ImDrawList& canvas, Viewer& viewer, bool dragging) const {
    const std::optional<GizmoTarget> target = target_of(viewer);
    if (!target) return;
    const Vec3d centre = target->pose().position;
    const std::optional<Handle> lit = dragging ? held_ : handle_under_pointer(viewer, centre);
    for (const Handle handle : all_handles) {
        const std::vector<ImVec2> points = outline(viewer, centre, handle);
        if (points.empty()) continue;
        const ImU32 colour = handle == lit ? colours::text : colours::axes[handle.axis];
        if (handle.turns) {
            canvas.AddPolyline(points.data(), int(points.size()), colour, 0, em(0.17F));
        } else {
            ui::arrow(canvas, points.front(), points.back(), colour);
        }
    }
}

bool Gizmo::grab(Viewer& viewer) {
    const std::optional<GizmoTarget> target = target_of(viewer);
    const std::optional<Handle> handle = target ? handle_under_pointer(viewer, target->pose().position) : std::nullopt;
    if (!handle) return false;
    held_ = *handle;
    pose_ = target->pose();
    grab_point_ = point_on(viewer, pose_.position, held_);
    return true;
}

void Gizmo::drag(Viewer& viewer) const {
    const std::optional<GizmoTarget> target = target_of(viewer);
    const Vec3d point = point_on(viewer, pose_.position, held_);
    if (!target || !is_finite(point)) return;

    const Transformd back = inverse(target->parent);
    if (held_.turns) {
        const Vec3d axis = unit(held_.axis), from = grab_point_ - pose_.position, to = point - pose_.position;
        const double degrees = std::round(to_degrees(std::atan2(triple(axis, from, to), dot(from, to))));
        target->transform->rotation = normalized(back.rotation * from_axis_degrees(axis, degrees) * pose_.rotation);
    } else {
        target->transform->position = apply(back, pose_.position + point - grab_point_);
    }
    viewer.commit_selected();
}

}  // namespace carom::app
