#pragma once

#include "app/src/viewer/gizmo.hpp"
#include "app/src/viewer/viewer.hpp"
#include "carom/render/renderer.hpp"

namespace carom::app {

/// The picture of the scene, and what the mouse does in it.
class Viewport {
public:
    /// Takes the mouse, and lays out what goes over the picture.
    void update(Viewer& viewer);
    /// Paints the picture into the window. It is drawn anew only if something in it has changed.
    void paint(const Viewer& viewer);

private:
    enum class Drag : std::uint8_t { none, orbit, pan, particle, gizmo };

    void press(Viewer& viewer);
    void drag(Viewer& viewer);
    void click(Viewer& viewer);
    void load(const Viewer& viewer);
    [[nodiscard]] std::optional<render::Pick> pick(const Viewer& viewer);

    render::Renderer renderer_;
    std::shared_ptr<const render::Frame> loaded_;
    std::optional<render::DrawSettings> drawn_;

    Gizmo gizmo_;
    Drag drag_ = Drag::none;
    bool moved_ = false, second_click_ = false;
    /// Where a dragged particle was grabbed, and the offset of its centre from there.
    Vec3d grab_point_{}, grab_offset_{};
};

}  // namespace carom::app
