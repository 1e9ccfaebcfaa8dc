#pragma once

#include <cstdint>
#include <span>

#include "carom/math/scalar.hpp"
#include "carom/sim/event.hpp"

namespace carom {

/// The ids of the particles that one named table made. `Run::named_sets` has one for each of `Scene::named_sets`.
struct IdRange {
    ParticleId first = 0;
    std::uint32_t count = 0;

    [[nodiscard]] constexpr bool contains(ParticleId id) const { return id >= first && id - first < count; }
    bool operator==(const IdRange&) const = default;
};

/// What one side of a contact must be.
struct Participant {
    enum class Kind : std::uint8_t { anything, particle, named_set, collider };

    Kind kind = Kind::anything;
    std::uint32_t id = 0;  ///< Of the particle or the collider, or an index into `Scene::named_sets`.

    [[nodiscard]] bool is_particle(ParticleId particle, std::span<const IdRange> named_sets) const;
    bool operator==(const Participant&) const = default;
};

/// Selects events for a log, a trigger or an expectation. A pair matches either way round.
struct EventFilter {
    static constexpr std::uint32_t all_kinds = ~std::uint32_t{0};
    [[nodiscard]] static constexpr std::uint32_t bit(EventKind kind) { return 1U << unsigned(kind); }

    std::uint32_t kinds = all_kinds;
    Participant particle{}, other{};
    double after = -infinity, before = infinity;  ///< Both ends are included.
    double min_speed = 0;                         ///< Of the speed's magnitude.

    [[nodiscard]] bool matches(const Event& event, std::span<const IdRange> named_sets) const;
    bool operator==(const EventFilter&) const = default;
};

}  // namespace carom
