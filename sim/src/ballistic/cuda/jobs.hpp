#pragma once

#include <variant>

#include "sim/src/ballistic/cuda/warp.hpp"
#include "sim/src/colliders/broad_phase.hpp"
#include "sim/src/contact/stage_ends.hpp"
#include "sim/src/measure/load_terms.hpp"

// The arguments of the kernels, as plain data. Every pointer leads into the device's memory.
namespace carom::engine::cuda {

/// What the threads of one launch count together.
struct Counters {
    Totals totals;
    std::uint64_t taken = 0;  ///< Slots that have been handed out.
    std::uint64_t events = 0, sleep_starts = 0;
    std::uint64_t sleepers = 0;  ///< Particles that end the launch asleep.
    std::uint64_t runaways = 0;  ///< Particles that made too many contacts in a step.
    ParticleId runaway = 0;      ///< One of those.
};

/// The sums of the loads since they were last collected. Each gauged collider has several copies of its tally, so that
/// threads seldom add to the same one. The maps follow those.
struct DeviceTalliesView {
    const TallyLocation* locations = nullptr;  ///< By collider.
    ExactSum* sums = nullptr;
    std::uint32_t copies = 1;
    std::size_t maps = 0;  ///< Where they start in `sums`.
};

/// Takes particles that ignore each other through several steps.
struct BallisticJob {
    ParticlesView particles;
    std::span<const Stage> stages;
    std::span<const WatchedVolumes> watches;  ///< One for each step, one for all steps, or none if all are empty.
    RemovalRules removal;

    // What all the steps have in common. Kernel arguments are in constant memory, which is quicker to read.
    Stage stage;  ///< The first step. Its times, extent and kinematic bodies do not hold for the others.
    CompoundView static_body;
    BroadPhase<OneLane> broad_phase;
    FreeFall fall;

    Counters* counters = nullptr;
    AppendBuffer<Event> events;  ///< With no capacity, events are only counted.
    AppendBuffer<SleepStart> sleep_starts;
    DeviceTalliesView tallies;
};

/// For each index: moves a particle into the slot of one that is gone.
struct MoveJob {
    ParticlesView particles;
    const std::uint32_t *from = nullptr, *to = nullptr;

    CAROM_HOST_DEVICE void operator()(std::size_t index) const {
        ParticlesView::each([&](auto* column) { column[to[index]] = column[from[index]]; }, particles);
    }
};

/// For each index: moves one sum to `entries`, unless it is zero or `entries` is full.
struct CollectJob {
    struct Entry {
        std::size_t place;
        ExactSum amount;
    };

    ExactSum* sums = nullptr;
    AppendBuffer<Entry> entries;

    CAROM_HOST_DEVICE void operator()(std::size_t index) const {
        if (!sums[index].is_zero() && entries.append({index, sums[index]})) sums[index] = {};
    }
};

/// For each slot: lists the gaps that removed particles leave below slot `kept`, and the particles to fill them with.
struct FindGapsJob {
    const std::uint8_t* status = nullptr;
    std::size_t kept = 0;
    AppendBuffer<std::uint32_t> gaps, fillers;

    CAROM_HOST_DEVICE void operator()(std::size_t slot) const {
        const bool gone = status[slot] == status::gone;
        if (gone == (slot < kept)) (gone ? gaps : fillers).append(std::uint32_t(slot));
    }
};

/// A job that a thread does for each index below some count, in any order.
using IndexJob = std::variant<FindGapsJob, MoveJob, CollectJob>;

}  // namespace carom::engine::cuda
