#pragma once

#include "carom/collision/body.hpp"

// What a flight reports to the gauges of a collider. It goes through the same log as the events.
namespace carom::engine {

struct Load {
    enum class Kind : std::uint8_t {
        bounce,
        absorb,
        forward,  ///< A crossing along the sensor's normal.
        backward,
        lasting,  ///< Of a lasting contact, over some time.
        doze,     ///< No load: the particle has fallen asleep, and its flights will report its weight no more.
    };

    Kind kind = Kind::bounce;
    std::uint32_t slot = 0;  ///< This and `time` are given only for an arrival or a doze.
    Tag tag{};
    double time = 0;
    Vec3d point{};
    Vec3d impulse{};  ///< On the collider.
    double push = 0;  ///< The normal impulse.
    double wear = 0;  ///< `TriangleTally::sliding` for a lasting contact, and otherwise `TriangleTally::cutting`.
};

/// The volume that a grain cuts from a ductile wall, times the wall's flow stress: Finnie (Wear 3, 1960), with
/// K = psi = 2. In a shallow impact the grain leaves while it still cuts; in a steep one it stops first.
[[nodiscard]] CAROM_HOST_DEVICE inline double cutting_work(double mass, const Vec3d& velocity, const Vec3d& normal) {
    const double approach = max(-dot(velocity, normal), 0.0);
    const double along_squared = max(length_squared(velocity) - square(approach), 0.0);
    const bool shallow = 9 * square(approach) <= along_squared;
    return mass / 4 * (shallow ? approach * (2 * sqrt(along_squared) - 3 * approach) : along_squared * (1.0 / 3));
}

/// Of a particle that comes and goes with these velocities, relative to the surface.
[[nodiscard]] CAROM_HOST_DEVICE inline Load strike_load(const Tag& tag, const Vec3d& point, const Vec3d& normal,
                                                        double mass, const Vec3d& incoming, const Vec3d& outgoing) {
    const Vec3d impulse = (incoming - outgoing) * mass;
    return {.tag = tag,
            .point = point,
            .impulse = impulse,
            .push = -dot(impulse, normal),
            .wear = cutting_work(mass, incoming, normal)};
}

}  // namespace carom::engine
