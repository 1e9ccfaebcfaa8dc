#pragma once

#include <mutex>
#include <vector>

#include "sim/src/measure/tallies.hpp"

namespace carom::engine {

/// Sums the loads that one thread reports, and adds them to the world's tallies when the threads have finished.
class LoadAccumulator {
public:
    /// All three must last until `flush`. The lock guards the maps of `tallies`.
    void open(Tallies& tallies, const Particles& particles, std::mutex& lock);
    void add(const Load& load);
    /// Adds the impacts that `gather(batch)` appends to a batch.
    template <typename Gather>
    void add_impacts(const Gather& gather) {
        gather(impacts_);
        if (impacts_.count >= ImpactBatch::enough) flush_impacts();
    }
    /// Moves its sums to the tallies, and its sleep starts to the list. No other thread may be adding loads.
    void flush(std::vector<SleepStart>& sleep_starts);
    [[nodiscard]] std::vector<SleepStart>& sleep_starts() { return sleep_starts_; }

private:
    void flush_impacts();
    void flush_lane_sums();
    void add_packed(ColliderId collider, unsigned impact);
    void flush_packed(ColliderId collider, const PackedSums& packed);
    void add_column(ColliderId collider, std::size_t column, const ExactSum& sum);
    template <typename LocationAt>
    void queue_impacts(const LocationAt& location_at);
    void flush_queue(bool wait);

    Tallies* tallies_ = nullptr;  ///< Null unless it is open.
    const Particles* particles_ = nullptr;
    std::mutex* lock_ = nullptr;
    std::span<const TallyLocation> locations_;
    SparseSums<ExactTally> sums_;
    std::vector<SleepStart> sleep_starts_;

    // The first colliders to be hit get lane sums. Impacts on any others are added one at a time to packed sums.
    ImpactBatch impacts_{};
    std::array<LaneSums, 2> lane_sums_{};
    unsigned lane_sums_used_ = 0;
    bool is_scattered_ = false;  ///< Whether so many colliders are hit that lane sums cost more than they save.
    SparseSums<PackedSums> packed_sums_;

    // Loads on triangles wait in a queue, so that their sums can be prefetched and the lock is seldom taken.
    std::vector<TriangleLoad> queue_;
    unsigned queued_ = 0;
    std::size_t flushed_ = 0;  ///< How many have left the queue since `open`.
    bool is_contended_ = false, has_own_map_ = false;
    MapSums own_map_;
};

}  // namespace carom::engine
