#pragma once

#include "sim/src/solver/phases.hpp"

namespace carom::engine {

/// Moves the particles that lean on each other, whose impacts would have no end. It is a sub-stepped, warm-started
/// sequential impulse solver that is soft only where overlaps are deep, after Catto's "Solver2D" (2024).
///
/// It gives each of those particles its chord for the stage. The time-of-impact solver then moves all along their
/// chords. The functions are called in their order here.
class ContactSolver final : Depenetrator {
public:
    /// Chooses the bodies. What is passed must last until the stage is over. Returns false if a sleeping island must
    /// wake first.
    [[nodiscard]] bool select(const Stage& stage, const ParticlesView& particles, const StepStatistics& statistics,
                              ContactCache& cache, EventBuffers& event_buffers, const Workers& workers);

    [[nodiscard]] bool has_bodies() const { return context_.has_value(); }

    /// The longest stage that suits those bodies.
    [[nodiscard]] double longest_stage() const;

    /// Finds the islands, and builds their constraints.
    void find_contacts();

    /// Returns false if an island needed more sub-steps than it took. All must then be done again, from `select`.
    [[nodiscard]] bool solve();

    /// Whether grains were thrown so far that they met others unseen. The stage is then too long.
    [[nodiscard]] bool has_missed_contacts();

    /// For each joint, its motion at the end of the stage if the solver has moved it. It may be empty if there is none.
    [[nodiscard]] std::vector<std::optional<JointMotion>> joint_motions() const;

    /// Logs the contacts that begin and end, refills the cache, and stores the final velocities.
    void commit();

    [[nodiscard]] SolvedMotion motion() const;

    /// Once all particles have moved: removes those that were crushed or have stuck, and lets still islands sleep.
    void finish();

private:
    [[nodiscard]] Vec3d free_place(const Stage& stage, const Ball& ball, const ParticleState& state, const Ball& pusher,
                                   const ParticleState& pusher_state) const override;

    /// Calls `phase(tile)` for each, on any thread.
    template <typename Phase>
    void for_tiles(const Phase& phase) {
        context_->workers.for_each(tiles_.size(), [&](std::size_t tile) { phase(tiles_[tile]); });
    }

    std::optional<SolverContext> context_;  ///< None if no particles are in contact.
    bool has_sleepers_ = false, most_sleep_ = false;
    SolverBodies bodies_;
    SolverTiles tiles_;
    std::vector<SolverScratch> scratches_;
    Buffer<ParticleId> partners_;

    // The columns of the `SolvedMotion`.
    Buffer<std::uint8_t> statuses_;
    std::array<Buffer<double>, 3> chord_velocities_;
    Buffer<double> sweep_radii_;
    Buffer<bool> are_clear_;
    Buffer<Quatd> orientations_;
};

}  // namespace carom::engine
