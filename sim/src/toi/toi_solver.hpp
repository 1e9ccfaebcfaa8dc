#pragma once

#include "sim/src/measure/event_buffer.hpp"
#include "sim/src/particles/particles.hpp"
#include "sim/src/toi/slab.hpp"

namespace carom::engine {

/// The event-driven solver. It takes particles that can hit each other through a stage, with every impact at its time
/// of impact (TOI) and in time order.
///
/// The stage is cut into windows of time, and each window into slabs of space that threads solve side by side and then
/// join. Both cuts are only for speed: there is one right history, and every way of cutting finds it.
class ToiSolver {
public:
    /// How to take a stage again.
    struct Retake {
        double longest = infinity;
        std::vector<std::uint32_t> to_wake{};  ///< By slot.
        bool is_exact = false;                 ///< See `Overrun`.
    };

    /// Takes each particle from its first chord, which the contact solver may have given it, to the end of the stage.
    /// It stops part way if a sleeping island is hit. It also does if it `may_stop`, and the stage turns out too long
    /// for a lasting contact that begins in it. The caller must then undo what has been logged and changed.
    [[nodiscard]] std::optional<Retake> solve_stage(const Stage& stage, const ParticlesView& particles,
                                                    const SolvedMotion& solved, bool may_stop,
                                                    EventBuffers& event_buffers, const Workers& workers);

    /// After a stage, what its impacts have done to the joints.
    [[nodiscard]] std::span<const JointFlight> joints() const { return joints_; }

    /// The slots, sorted by where the last stage found their particles.
    [[nodiscard]] std::span<const std::uint32_t> spatial_order() const { return grid_.items(); }

private:
    [[nodiscard]] double longest_window(const Stage& stage, std::size_t count) const;
    [[nodiscard]] Overrun first_overrun(const Stage& stage, double end, bool may_stop) const;
    [[nodiscard]] bool solve(const Window& window, const Workers& workers);

    Paths paths_;
    Grid grid_;
    std::vector<Slab> slabs_;
    std::vector<JointFlight> joints_;

    double window_ = infinity;  ///< The length that suited the last one.
};

}  // namespace carom::engine
