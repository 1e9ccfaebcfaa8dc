#include "sim/src/colliders/broad_phase.hpp"

namespace carom::engine {

Watch::Watch(const Stage& stage, bool solids) {
    for (int axis = 0; axis < 3; ++axis) {
        if (stage.periodic[axis] == 0) continue;
        region.low[axis] = stage.periodic[axis] * 0x1p-40;
        region.high[axis] = stage.periodic[axis] * (1 - 0x1p-40);
        has_region = true;
    }
    for (const Prop& prop : stage.props) {
        if (!solids && !prop.senses) continue;
        const BodyView& body = *prop.body;
        const bool fixed_sensor = prop.stretches == no_index;
        if (fixed_sensor && body.planes.size() <= capacity) {
            for (const Tagged<Plane>& plane : body.planes) gates[gate_count++] = plane.shape;
            if (!body.clearance.contents.empty()) boxes[box_count++] = body.clearance.contents;
        } else if (box_count < capacity) {
            boxes[box_count++] = prop.bounds;
        } else {
            boxes[capacity - 1].include(prop.bounds);
        }
    }
}

}  // namespace carom::engine
