#pragma once

#include "sim/src/solver/phases.hpp"

namespace carom::engine {

/// Moves the particles that lean on each other, whose impacts would have no end. It is a sub-stepped, warm-started
/// sequential impulse solver that is soft only where overlaps are deep, after Catto's "Solver2D" (2024).
///
/// It gives each loaded particle its chord for the stage. The time-of-impact solver then moves all along their chords.
class ContactSolver final : Depenetrator {
public:
    /// Chooses the bodies and builds their constraints. What is passed must last until the stage is over.
    void find_contacts(const Stage& stage, const ParticlesView& particles, const StepStatistics& statistics,
                       ContactCache& cache, EventBuffers& event_buffers, const Workers& workers);

    /// Solves the constraints, logs the contacts that begin and end, and refills the cache.
    void solve();

    [[nodiscard]] SolvedMotion motion() const;

private:
    [[nodiscard]] Vec3d free_place(const Stage& stage, const Ball& ball, const ParticleState& state,
                                   const Ball& presser, const ParticleState& pressing) const override;

    std::optional<SolverContext> context_;  ///< None if no particles are in contact.
    SolverBodies bodies_;
    std::vector<SolverTile> tiles_;
    std::vector<SolverScratch> scratches_;
    Buffer<ParticleId> partners_;

    // The columns of the `SolvedMotion`.
    Buffer<std::uint8_t> statuses_;
    std::array<Buffer<double>, 3> chord_velocities_;
    Buffer<double> sweep_radii_;
};

}  // namespace carom::engine
