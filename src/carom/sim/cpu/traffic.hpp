#pragma once

#include "carom/sim/cpu/bed.hpp"
#include "carom/sim/cpu/journal.hpp"
#include "carom/sim/cpu/region.hpp"
#include "carom/sim/flight/particles.hpp"

namespace carom::engine {

/// Flies particles that can hit each other through a stage, with every impact in true time order.
///
/// The stage is cut into windows of time, and each window into slabs of space that threads solve side by side and then
/// join. Both cuts are only for speed: there is one right history, and every way of cutting finds it.
class Traffic {
public:
    /// Sets each particle on its first chord: the one that the bed gave it, or else its own.
    void depart(const Stage& stage, const ParticlesView& particles, const Bed& bed, Journals& journals,
                const Workers& workers);
    /// Takes them to the end of the stage, and stores them.
    void fly(const Stage& stage, const ParticlesView& particles, Journals& journals, const Workers& workers);

    /// The slots, sorted by where the last flight found their particles.
    [[nodiscard]] std::span<const std::uint32_t> spatial_order() const { return grid_.items(); }

private:
    [[nodiscard]] double longest_window(const Stage& stage) const;
    [[nodiscard]] bool solve(const Window& window, const Workers& workers);
    void commit(const Window& window, const ParticlesView& particles, Journals& journals, const Workers& workers);
    void rewind();

    Buffer<Leg> firsts_;
    Grid grid_;
    std::vector<Region> regions_;
    bool has_bed_ = false;
    double window_ = infinity;  ///< The length that suited the last one.
};

}  // namespace carom::engine
