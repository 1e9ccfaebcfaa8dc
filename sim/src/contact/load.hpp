#pragma once

#include "carom/sim/event.hpp"
#include "collision/src/compound.hpp"
#include "sim/src/particles/particles.hpp"

// What a particle reports to the gauges of a collider. It goes through the same log as the events.
namespace carom::engine {

struct Load {
    enum class Kind : std::uint8_t {
        bounce,
        absorb,
        forward,  ///< A crossing along the sensor's normal.
        backward,
        lasting,      ///< Of a lasting contact, over some time.
        sleep_start,  ///< No load: the particle has fallen asleep, and from now on `SleepingLoads` reports its weight.
        pinned,       ///< No load: the particle has made no progress, and is fixed to a surface for one chord.
        pinched,      ///< No load: the particle overlaps a surface by `push` radii, and has no room to leave it.
    };

    Kind kind = Kind::bounce;
    std::uint32_t slot = 0;  ///< This and `time` are given only for an arrival or the start of sleep.
    Tag tag{};
    double time = 0;
    Vec3d point{};
    Vec3d impulse{};  ///< On the collider.
    double push = 0;  ///< The normal impulse.
    double wear = 0;  ///< `TriangleTally::sliding` for a lasting contact, and otherwise `TriangleTally::cutting`.
    Vec3d couple{};   ///< The angular impulse of rolling friction, on the collider.

    /// If this is only for the totals, adds it to them and returns true.
    [[nodiscard]] constexpr bool count_in(Totals& totals) const {
        if (kind == Kind::pinned) ++totals.pinned;
        if (kind == Kind::pinched) totals.deepest_overlap = max(totals.deepest_overlap, push);
        return kind == Kind::pinned || kind == Kind::pinched;
    }
};

/// The volume that a grain cuts from a ductile wall, times the wall's flow stress: Finnie (Wear 3, 1960), with
/// K = psi = 2. In a shallow impact the grain leaves while it still cuts; in a steep one it stops first.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Real cutting_work(Real mass, const Vec3<Real>& velocity,
                                                         const Vec3<Real>& normal) {
    const Real approach = max(-dot(velocity, normal), Real(0.0));
    const Real along_squared = max(length_squared(velocity) - square(approach), Real(0.0));
    const auto shallow = square(approach) * 9.0 <= along_squared;
    return mass * 0.25 *
           select(shallow, approach * (sqrt(along_squared) * 2.0 - approach * 3.0), along_squared * (1.0 / 3));
}

/// What a particle does to a surface, if it comes and goes with these velocities relative to that. It cuts by the slip
/// of the point that touches, so its `rim`, which is its spin times its radius, counts too.
template <typename Real>
struct ImpactLoad {
    Vec3<Real> impulse;
    Real push, cutting;

    CAROM_HOST_DEVICE ImpactLoad(Real mass, const Vec3<Real>& normal, const Vec3<Real>& incoming, const Vec3<Real>& rim,
                                 const Vec3<Real>& outgoing)
        : impulse((incoming - outgoing) * mass),
          push(-dot(impulse, normal)),
          cutting(cutting_work(mass, incoming + cross(normal, rim), normal)) {}
};

[[nodiscard]] CAROM_HOST_DEVICE inline Load impact_load(const Tag& tag, const Vec3d& point, const Vec3d& normal,
                                                        double mass, const Vec3d& incoming, const Vec3d& rim,
                                                        const Vec3d& outgoing) {
    const ImpactLoad<double> impact_terms(mass, normal, incoming, rim, outgoing);
    return {.tag = tag,
            .point = point,
            .impulse = impact_terms.impulse,
            .push = impact_terms.push,
            .wear = impact_terms.cutting};
}

[[nodiscard]] CAROM_HOST_DEVICE inline Load absorption_load(const Tag& tag, const Vec3d& point, const Vec3d& normal,
                                                            const Ball& ball, const Vec3d& incoming, const Vec3d& rim,
                                                            double time) {
    Load load = impact_load(tag, point, normal, ball.mass, incoming, rim, {});
    load.kind = Load::Kind::absorb, load.slot = ball.slot, load.time = time;
    return load;
}

/// The load of a lasting contact. The impulses are on the particle, over its mass, and `slip` is the speed at which the
/// touching points slide.
[[nodiscard]] constexpr Load lasting_load(const Tag& tag, const Vec3d& point, double mass, double radius,
                                          double normal_impulse, const Vec3d& impulse, const Vec3d& rolling_impulse,
                                          double slip) {
    const double push = normal_impulse * mass;
    return {
        Load::Kind::lasting, 0, tag, 0, point, impulse * -mass, push, push * slip, rolling_impulse * (-mass * radius)};
}

}  // namespace carom::engine
