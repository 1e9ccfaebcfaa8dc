#include "carom/run/clump_geometry.hpp"

namespace carom {
namespace {

/// A particle that is not yet in a world may leave its size to its definition.
double scale_of(const Particle& particle, const MassProperties& own) {
    return particle.radius > 0 ? particle.radius / own.radius : 1;
}

}  // namespace

const MassProperties& ClumpGeometry::properties_of(ClumpId id) {
    std::optional<MassProperties>& known = properties_.at(id);
    return known ? *known : known.emplace(mass_properties(clumps_[id].spheres));
}

std::span<const ClumpSphere> ClumpGeometry::spheres_of(const Particle& particle) {
    placed_.clear();
    if (!particle.clump) return {&placed_.emplace_back(ClumpSphere{particle.position, particle.radius}), 1};
    const MassProperties& own = properties_of(*particle.clump);
    const double scale = scale_of(particle, own);
    const Mat3d turn = to_matrix(particle.orientation);
    for (const auto& [centre, radius] : clumps_[*particle.clump].spheres)
        placed_.push_back({particle.position + turn * ((centre - own.centre) * scale), radius * scale});
    return placed_;
}

double ClumpGeometry::spin_energy(const Particle& particle) {
    if (!particle.clump) return 0.4 * particle.mass * square(particle.radius) * length_squared(particle.spin) / 2;
    const MassProperties& own = properties_of(*particle.clump);
    const Vec3d spin = rotate(conjugate(particle.orientation), particle.spin);
    return particle.mass * square(scale_of(particle, own)) * dot(spin, own.inertia * spin) / 2;
}

double ClumpGeometry::bounding_radius(const Particle& particle) {
    if (!particle.clump) return particle.radius;
    const MassProperties& own = properties_of(*particle.clump);
    double furthest = 0;
    for (const auto& [centre, radius] : clumps_[*particle.clump].spheres)
        furthest = max(furthest, length(centre - own.centre) + radius);
    return furthest * scale_of(particle, own);
}

}  // namespace carom
