#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "carom/math/vec3.hpp"
#include "carom/sim/ids.hpp"

namespace carom {

enum class EventKind : std::uint8_t {
    impact,
    rest,    ///< A lasting contact starts.
    leave,   ///< A lasting contact ends.
    absorb,  ///< The particle touched an absorbing collider and was removed.
    cross,   ///< Its centre passed a sensing surface.
    crush,   ///< Colliders or particles pressed half its radius deep into it, and it was removed.
};

inline constexpr std::array<std::string_view, 6> event_kind_names{"impact", "rest",  "leave",
                                                                  "absorb", "cross", "crush"};

[[nodiscard]] constexpr std::string_view name_of(EventKind kind) { return event_kind_names[std::size_t(kind)]; }

inline constexpr std::int32_t no_feature = -1;

struct Event {
    double time = 0;  ///< The moment of contact, inside the step.
    EventKind kind = EventKind::impact;
    bool pair = false;  ///< Whether `other` is a particle, with the higher id of the two, or a collider.
    ParticleId particle = 0;
    std::uint32_t other = 0;
    std::int32_t feature = no_feature;  ///< For a mesh or tube, the triangle's index.
    Vec3d point{};
    Vec3d normal{};      ///< Points toward `particle`. For `cross`, the surface's own outward normal.
    double speed = 0;    ///< The approach speed along the normal. For `cross`, signed along it.
    double impulse = 0;  ///< The normal impulse.

    bool operator==(const Event&) const = default;
};

/// A lasting contact.
struct Contact {
    bool pair = false;  ///< As in `Event`.
    ParticleId particle = 0;
    std::uint32_t other = 0;
    Vec3d point{};
    Vec3d normal{};  ///< Points toward `particle`.
    Vec3d force{};   ///< On `particle`, friction included.
};

/// Where a swept or nearby ball meets a collider.
struct Touch {
    ColliderId collider = 0;
    std::int32_t feature = no_feature;
    Vec3d point{};        ///< On the collider.
    Vec3d normal{};       ///< Toward the ball.
    double distance = 0;  ///< From a sweep, how far the centre travels. From `nearest`, negative inside a solid.
};

/// Whether a sweep stops at sensing surfaces.
enum class Sensors : std::uint8_t { ignore, include };

/// Counts since the world began.
struct Totals {
    std::array<std::uint64_t, event_kind_names.size()> events{};
    std::uint64_t escaped = 0;  ///< Removed for leaving the world's bounds.
    std::uint64_t expired = 0;  ///< Removed at the end of their lifetime.

    // Where the step could not keep its tolerances.
    std::uint64_t capped = 0;    ///< Times that a step or an island needed more subdivision than is allowed.
    std::uint64_t pinned = 0;    ///< Times that a particle made no progress between colliders, and was fixed to one.
    double deepest_overlap = 0;  ///< Over the smaller radius. One from birth counts only if colliders hold it.

    [[nodiscard]] constexpr std::uint64_t operator[](EventKind kind) const { return events[std::size_t(kind)]; }
    /// The particles that have gone, in any way.
    [[nodiscard]] constexpr std::uint64_t removed() const {
        return (*this)[EventKind::absorb] + (*this)[EventKind::crush] + escaped + expired;
    }
    constexpr Totals& operator+=(const Totals& other) {
        for (std::size_t kind = 0; kind < events.size(); ++kind) events[kind] += other.events[kind];
        escaped += other.escaped;
        expired += other.expired;
        capped += other.capped;
        pinned += other.pinned;
        deepest_overlap = max(deepest_overlap, other.deepest_overlap);
        return *this;
    }
    bool operator==(const Totals&) const = default;
};

}  // namespace carom
