#pragma once

#include "sim/src/colliders/broad_phase.hpp"
#include "sim/src/contact/pair_impact.hpp"
#include "sim/src/toi/swept_sphere.hpp"

// Most of the particles that could hit each other keep one chord for a whole stage. SIMD code starts and ends those.
namespace carom::engine {

/// What the contact solver has decided for a stage, by slot. Each column can be read up to a whole group past the end.
struct SolvedMotion {
    const Depenetrator* depenetrator = nullptr;
    bool has_sleepers = false, most_sleep = false;
    std::uint8_t* status = nullptr;           ///< After a stage in which it meets nothing. None if no island is awake.
    std::array<double*, 3> chord_velocity{};  ///< These three are good if the solver `moves` it.
    double* sweep_radius = nullptr;
    bool* is_clear = nullptr;      ///< Whether its chord is known to meet no collider.
    Quatd* orientation = nullptr;  ///< Of a clump, at the end of the stage.

    [[nodiscard]] bool empty() const { return status == nullptr; }
    /// If so, the solver has already stored its final velocity and spin.
    [[nodiscard]] bool moves(std::uint32_t slot) const { return !empty() && (status[slot] & status::solved) != 0; }
    /// Whether it has a lasting contact with another particle.
    [[nodiscard]] bool touches(std::uint32_t slot) const {
        return !empty() && (status[slot] & status::in_contact) != 0;
    }
};

/// Writes the swept spheres and the casts of the first chords from slot `first` to `end`, as if no collider supported
/// any. Those that come near something watched, or that one may support, are `irregular`, by one bit each. `first` is a
/// multiple of the group size, and the last two arrays start there.
template <Simd>
void start_first_chords(const Stage& stage, const WatchedVolumes& watch, const ParticlesView& particles,
                        const SolvedMotion& solved, std::uint32_t first, std::uint32_t end, SweptSphere* swept_spheres,
                        Cast* casts, std::uint16_t* irregular);

/// Takes particles along those chords to the end of the stage.
template <Simd>
void finish_first_chords(const Stage& stage, const ParticlesView& particles, const SolvedMotion& solved,
                         std::uint32_t first, std::uint32_t end);

}  // namespace carom::engine
