#include "app/src/viewer/viewport.hpp"

#include "app/src/viewer/legend.hpp"

namespace carom::app {
namespace {

constexpr double orbit_degrees_per_line = 5;
constexpr double zoom_per_notch = 0.85;

double pixel_density() { return ImGui::GetIO().DisplayFramebufferScale.x; }

render::DrawSettings settings_of(const Viewer& viewer) {
    const render::Size size = viewer.size();
    return {.camera = viewer.camera,
            .style = viewer.style,
            .size = {int(size.width * pixel_density()), int(size.height * pixel_density())},
            .dot_size = dot_size() * pixel_density(),
            .selected = viewer.selected.as(Selected::Kind::collider)};
}

Vec3d under_pointer(const Viewer& viewer, const Vec3d& anchor) {
    return viewer.camera.unproject(viewer.pointer(), anchor, viewer.size());
}

/// A shot starts between the eye and the target, and is aimed high enough to fall through the point that was clicked.
Particle shot_at(const Viewer& viewer, const Vec3d& aim) {
    const render::Ray ray = viewer.camera.ray(viewer.pointer(), viewer.size());
    const double range = 0.8 * length(aim - ray.origin), flight = range / viewer.bullet_speed;
    Particle particle = viewer.bullet;
    particle.position = aim - ray.direction * range;
    particle.velocity = ray.direction * viewer.bullet_speed - viewer.draft.settings.gravity * (flight / 2);
    return particle;
}

void make_particle(Viewer& viewer) {
    Particle particle = viewer.bullet;
    particle.position = under_pointer(viewer, viewer.camera.target);
    if (viewer.tool == Tool::shoot) particle = shot_at(viewer, particle.position);
    viewer.edit([particle](Player& player) { player.launch(particle); });
}

void mark_selection(ImDrawList& canvas, const Viewer& viewer) {
    const Particle* particle = viewer.selected_particle();
    const std::optional<ImVec2> centre = particle != nullptr ? viewer.on_screen(particle->position) : std::nullopt;
    if (!centre) return;
    const double reach = viewer.state.frame->bounding_radius(*particle);
    const auto radius = float(reach / viewer.camera.pixel_width(particle->position, viewer.size()));
    canvas.AddCircle(*centre, std::min(radius, 1e4F) + em(0.3F), colours::selection, 64, em(0.12F));
}

/// Marks the chosen contact. Its point lies on the ball and its normal inside it, so they are drawn over everything.
void mark_focus(ImDrawList& canvas, const Viewer& viewer) {
    if (!viewer.state.focus) return;
    const Event& event = *viewer.state.focus;
    const double reach = em(4) * viewer.camera.pixel_width(event.point, viewer.size());
    const auto foot = viewer.on_screen(event.point), head = viewer.on_screen(event.point + event.normal * reach);
    if (!foot || !head) return;
    ui::arrow(canvas, *foot, *head, colours::good);
    canvas.AddCircleFilled(*foot, em(0.3F), colours::panel);
    canvas.AddCircleFilled(*foot, em(0.22F), colours::good);
}

void draw_axes(ImDrawList& canvas, const Viewer& viewer) {
    const ImVec2 hub = viewer.viewport.Max - ImVec2(em(2.6F), em(2.6F));
    for (int axis = 0; axis < 3; ++axis) {
        Vec3d direction;
        direction[axis] = 1;
        const Vec3d seen = rotate(conjugate(viewer.camera.orientation()), direction);
        const ImVec2 way(float(seen.x), float(-seen.y));
        const std::array name{char('x' + axis), '\0'};
        canvas.AddLine(hub, hub + way * em(1.3F), colours::axes[axis], em(0.1F));
        canvas.AddText(ImFloor(hub + way * em(1.8F) - ImVec2(em(0.22F), em(0.55F))), colours::axes[axis], name.data());
    }
}

}  // namespace

void Viewport::update(Viewer& viewer) {
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {0, 0});
    ui::begin_pane("viewport", viewer.viewport,
                   ImGuiWindowFlags_NoBackground | ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
    ImGui::PopStyleVar();
    const render::Size size = viewer.size();
    ImGui::InvisibleButton("picture", ImVec2(float(size.width), float(size.height)), ImGuiButtonFlags_MouseButtonMask_);

    if (ImGui::IsItemActivated()) press(viewer);
    if (ImGui::IsItemActive()) drag(viewer);
    if (ImGui::IsItemDeactivated()) {
        if (drag_ == Drag::particle) viewer.post([](Player& player) { player.release(); });
        if (!moved_) click(viewer);
        drag_ = Drag::none;
    }
    if (const float notches = ImGui::GetIO().MouseWheel; notches != 0 && ImGui::IsItemHovered()) {
        const Vec3d anchor = viewer.following ? viewer.camera.target : under_pointer(viewer, viewer.camera.target);
        viewer.camera.zoom(std::pow(zoom_per_notch, notches), anchor);
    }

    ImDrawList& canvas = *ImGui::GetWindowDrawList();
    mark_selection(canvas, viewer);
    mark_focus(canvas, viewer);
    gizmo_.draw(canvas, viewer, drag_ == Drag::gizmo);
    draw_legends(canvas, viewer.viewport, *viewer.state.frame, viewer.style.background);
    draw_axes(canvas, viewer);
    ImGui::End();
}

void Viewport::press(Viewer& viewer) {
    moved_ = false;
    second_click_ = ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left);
    drag_ = ImGui::IsMouseDown(ImGuiMouseButton_Left) && !ImGui::GetIO().KeyShift ? Drag::orbit : Drag::pan;
    if (drag_ == Drag::pan || viewer.tool != Tool::select) return;

    const Particle* particle = viewer.selected_particle();
    if (gizmo_.grab(viewer)) {
        drag_ = Drag::gizmo;
    } else if (particle != nullptr && viewer.state.editable) {
        const std::optional<render::Pick> picked = pick(viewer);
        if (!picked || picked->kind != render::Pick::Kind::particle || picked->id != particle->id) return;
        drag_ = Drag::particle;
        grab_point_ = under_pointer(viewer, particle->position);
        grab_offset_ = particle->position - grab_point_;
    }
}

void Viewport::drag(Viewer& viewer) {
    const ImVec2 travel = ImGui::GetIO().MouseDelta;
    moved_ = moved_ || drag_ == Drag::pan || ImGui::IsMouseDragging(ImGuiMouseButton_Left, em(0.25F));
    if (!moved_ || (travel.x == 0 && travel.y == 0)) return;

    render::Camera& camera = viewer.camera;
    if (drag_ == Drag::orbit) {
        camera.orbit(-travel.x / em() * orbit_degrees_per_line, travel.y / em() * orbit_degrees_per_line);
    } else if (drag_ == Drag::pan) {
        viewer.following = false;
        camera.target += rotate(camera.orientation(), Vec3d{-travel.x, travel.y, 0}) *
                         camera.pixel_width(camera.target, viewer.size());
    } else if (drag_ == Drag::particle) {
        viewer.following = false;
        viewer.edit([id = viewer.selected.id, point = under_pointer(viewer, grab_point_) +
                                                      grab_offset_](Player& player) { player.drag(id, point); });
    } else if (drag_ == Drag::gizmo) {
        viewer.following = false;
        gizmo_.drag(viewer);
    }
}

void Viewport::click(Viewer& viewer) {
    if (viewer.tool != Tool::select) return make_particle(viewer);
    if (second_click_) return viewer.frame();
    if (drag_ != Drag::orbit) return;
    const std::optional<render::Pick> picked = pick(viewer);
    if (!picked) return viewer.select({});

    const bool is_particle = picked->kind == render::Pick::Kind::particle;
    const Selected chosen{is_particle ? Selected::Kind::particle : Selected::Kind::collider, picked->id};
    if (ImGui::GetIO().KeyCtrl && viewer.selected_particle() != nullptr && chosen != viewer.selected) {
        viewer.against = {is_particle ? Participant::Kind::particle : Participant::Kind::collider, picked->id};
    } else {
        // The ground fills the background, so a click on it clears the selection. It is selected only if nothing else
        // is.
        const bool lets_go =
            !is_particle && picked->id == viewer.state.frame->ground.collider && viewer.selected != Selected{};
        viewer.select(lets_go ? Selected{} : chosen);
    }
}

std::optional<render::Pick> Viewport::pick(const Viewer& viewer) {
    load(viewer);
    const render::Pixel pointer = viewer.pointer();
    return renderer_.pick(settings_of(viewer), {pointer.x * pixel_density(), pointer.y * pixel_density()});
}

void Viewport::load(const Viewer& viewer) {
    if (loaded_ == viewer.state.frame) return;
    loaded_ = viewer.state.frame;
    renderer_.load(loaded_);
    drawn_.reset();
}

void Viewport::paint(const Viewer& viewer) {
    load(viewer);
    const render::DrawSettings settings = settings_of(viewer);
    if (drawn_ != settings) renderer_.draw(settings);
    drawn_ = settings;
    renderer_.present(0, int(viewer.viewport.Min.x * pixel_density()),
                      int((ImGui::GetIO().DisplaySize.y - viewer.viewport.Max.y) * pixel_density()));
}

}  // namespace carom::app
