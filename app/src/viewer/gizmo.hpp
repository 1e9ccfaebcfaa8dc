#pragma once

#include "app/src/viewer/viewer.hpp"

namespace carom::app {

/// Arrows that move the selected collider or emitter along the world's axes, and arcs that turn it about them.
class Gizmo {
public:
    void draw(ImDrawList& canvas, Viewer& viewer, bool dragging) const;
    /// Takes hold of the handle under the pointer, if there is one.
    [[nodiscard]] bool grab(Viewer& viewer);
    void drag(Viewer& viewer) const;

    struct Handle {
        int axis = 0;
        bool turns = false;

        bool operator==(const Handle&) const = default;
    };

private:
    Handle held_;
    Transformd pose_;   ///< The object's pose in the world when it was grabbed.
    Vec3d grab_point_;  ///< The point of the handle's line or plane that was under the pointer then.
};

}  // namespace carom::app
