#include "sim/src/colliders/broad_phase.hpp"

namespace carom::engine {

WatchedVolumes::WatchedVolumes(const Stage& stage, bool solids) {
    if (stage.has_far_colliders) longest_move = tolerance::longest_chord * stage.extent;
    for (int axis = 0; axis < 3; ++axis) {
        if (stage.periodic[axis] == 0) continue;
        region.low[axis] = stage.periodic[axis] * 0x1p-40;
        region.high[axis] = stage.periodic[axis] * (1 - 0x1p-40);
        has_region = true;
    }
    for (const KinematicBody& body : stage.kinematic_bodies) {
        if (!solids && !body.senses) continue;
        const CompoundView& compound = *body.compound;
        const bool fixed_sensor = body.motion_segments == no_index;
        if (fixed_sensor && compound.planes.size() <= capacity) {
            for (const Tagged<Plane>& plane : compound.planes) sensor_planes[sensor_plane_count++] = plane.shape;
            if (!compound.distance_field.contents.empty()) boxes[box_count++] = compound.distance_field.contents;
        } else if (box_count < capacity) {
            boxes[box_count++] = body.bounds;
        } else {
            boxes[capacity - 1].include(body.bounds);
        }
    }
}

}  // namespace carom::engine
