#include "carom/math/geometry.hpp"
#include "carom/sim/clump.hpp"

namespace carom {

MassProperties mass_properties(std::span<const ClumpSphere> spheres) {
    return {ball_volume(spheres[0].radius), spheres[0].radius, spheres[0].centre, Mat3d{} * (0.4 * square(spheres[0].radius))};
}

}  // namespace carom
