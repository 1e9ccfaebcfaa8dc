#pragma once

#include "sim/src/ballistic/cuda/warp_queue.hpp"

// The steps, and the ends of steps, in which a particle meets nothing.
namespace carom::engine::cuda {

/// What a move may meet.
struct Outlook {
    bool bounded, endless, watched;

    [[nodiscard]] constexpr bool clear() const { return !bounded && !endless && !watched; }
};

[[nodiscard]] CAROM_HOST_DEVICE inline Outlook look_ahead(const FlightJob& job, const Traveller& traveller,
                                                          const Vec3d& by) {
    const auto& screen = job.screen;
    const auto move =
        screen.move(cast<float>(traveller.position - screen.centre()), cast<float>(by), float(traveller.radius));
    const auto [cell, needed] = screen.query(move);
    const std::span cells = job.fixed.clearance.cells;
    const std::uint8_t clearance = cells.empty() ? 0 : cells[std::uint32_t(cell)];

    // These two come between the load and its use, to fill the wait.
    const bool endless = !screen.clears_endless(job.fixed, move);
    const bool watched =
        !job.watches.empty() && !screen.clears(job.watches[job.watches.size() > 1 ? traveller.step : 0], move);
    return {screen.bounded() && !screen.clears_bounded(clearance, needed), endless, watched};
}

/// Takes a particle to the end of its step exactly as its flight would, or else says what it needs first.
CAROM_HOST_DEVICE inline void coast(const FlightJob& job, Traveller& traveller) {
    const Vec3d move = traveller.move(job);
    if (const Outlook outlook = traveller.swept ? Outlook{} : look_ahead(job, traveller, move); !outlook.clear()) {
        traveller.watched = outlook.watched;
        traveller.near = outlook.endless || outlook.watched;
        traveller.need = outlook.bounded && !job.fixed.facets.empty() ? Need::walk : Need::landing;
        return;
    }
    traveller.position += move;
    traveller.velocity += traveller.acceleration(job) * (job.stage.duration - traveller.time);
    traveller.end_step(job);
}

/// Each thread takes one of the `count` that have been called from step to step in its registers, while most go on.
template <Warp Threads>
CAROM_HOST_DEVICE inline void coast_together(const FlightJob& job, const Threads& warp, Squad<Threads>& squad,
                                             unsigned count) {
    const bool seated = warp.lane < count;
    const unsigned seat = squad.called[seated ? warp.lane : 0], enough = count_in(warp, seated) * 3 / 4;
    Traveller traveller;
    if (seated) traveller = squad.travellers[seat];
    do {
        if (traveller.need == Need::coasting) coast(job, traveller);
    } while (count_in(warp, traveller.need == Need::coasting) > enough);
    if (!seated) return;
    squad.travellers[seat] = traveller;
    squad.searches[seat].hit.share = infinity;  // For a landing that no walk comes before.
}

}  // namespace carom::engine::cuda
