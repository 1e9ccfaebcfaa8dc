#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "carom/io/recording.hpp"
#include "carom/run/surface_map.hpp"
#include "carom/sim/hierarchy.hpp"

namespace carom {

/// Where a particle's centre is at a time.
struct Waypoint {
    double time = 0;
    Vec3d point{};
};

/// A straight piece of a particle's path. It ends at a contact or with a step.
struct PathSegment {
    Waypoint from{}, to{};
    Vec3d velocity{};

    [[nodiscard]] Vec3d at(double time) const { return to.point - velocity * (to.time - time); }
};

/// Two states of the particles, and the events between them. Together they give every path in between.
struct StepPaths {
    double from = 0, to = 0;
    std::vector<Particle> before{}, after{};  ///< In id order.
    std::vector<Event> events{};
    Vec3d periodic{};
    std::vector<JointState> joints_before{}, joints_after{};

    /// The particles at a time between `from` and `to`. A particle that has a contact at that time is placed where it
    /// touches. A clump moves and turns steadily from one state to the other, as its contacts do not tell its pose.
    [[nodiscard]] std::vector<Particle> particles_at(double time) const;
    /// The joints at a time between `from` and `to`. Each goes steadily from one state to the other.
    [[nodiscard]] std::vector<JointState> joints_at(double time) const;
    /// The segment that a particle is on. At a contact, that is the one which leads to it.
    [[nodiscard]] std::optional<PathSegment> segment_at(ParticleId id, double time) const;
};

struct Trail {
    ParticleId particle = 0;
    std::vector<Waypoint> path{};
};

/// How long an event counts as recent.
inline constexpr double recent_steps = 72;

/// A run at one instant, which may lie inside a step.
struct Instant {
    double time = 0;
    std::shared_ptr<const Scenery> scenery{};
    std::shared_ptr<const Hierarchy> hierarchy{};
    std::vector<Transformd> poses{};    ///< Of each collider in the world.
    std::vector<bool> enabled{};        ///< For each collider, whether it and all its ancestors are switched on.
    std::vector<Particle> particles{};  ///< In id order.
    std::vector<IdRange> named_sets{};
    std::vector<JointState> joints{};

    // These are filled only on request.
    std::vector<Contact> contacts{};
    std::vector<SurfaceMap> maps{};
    std::vector<Event> recent{};
    std::vector<Trail> trails{};
    std::shared_ptr<const StepPaths> paths{};  ///< The step that holds this instant, or ends with it.

    /// Sets the hierarchy and the poses from the scenery, the time and the joints.
    void place_colliders();
    [[nodiscard]] Transformd pose_of(const Emitter& emitter) const;
    /// The segment that a particle is on. If no step has moved it yet, this is the segment of its free flight from
    /// here.
    [[nodiscard]] std::optional<PathSegment> segment_of(ParticleId id) const;
};

/// The copy of an offset that is shortest in a periodic box.
[[nodiscard]] Vec3d shortest_image(Vec3d offset, const Vec3d& periodic);

/// Looks in particles that are in id order.
[[nodiscard]] const Particle* find_particle(std::span<const Particle> particles, ParticleId id);

/// Where the centre of one of an event's balls was. None if the event did not bend its path or end it.
[[nodiscard]] std::optional<Waypoint> bend_at(const Event& event, ParticleId id, double radius);

[[nodiscard]] constexpr bool involves(const Event& event, ParticleId id) {
    return event.particle == id || (event.pair && event.other == id);
}

}  // namespace carom
