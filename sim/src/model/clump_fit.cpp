#include "carom/sim/clump_fit.hpp"

#include <fmt/core.h>

#include "carom/sim/error.hpp"
#include "carom/sim/limits.hpp"

namespace carom {

std::vector<ClumpSphere> fit_spheres(const Mesh& mesh, std::size_t count) {
    if (count == 0 || count > limits::clump_spheres)
        throw Error(fmt::format("the count of spheres must be from 1 to {}, not {}", limits::clump_spheres, count));
    const Bounds box = bounds_of(mesh);
    const double radius = min(min(box.size().x, box.size().y), box.size().z) / 2;
    if (!(radius > 0)) throw Error("the mesh encloses no volume");

    // A row along the diagonal of the box.
    const Bounds centres = box.grown(-radius);
    std::vector<ClumpSphere> spheres;
    for (std::size_t index = 0; index < count; ++index)
        spheres.push_back({lerp(centres.low, centres.high, (double(index) + 0.5) / double(count)), radius});
    return spheres;
}

}  // namespace carom
