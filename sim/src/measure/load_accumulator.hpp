#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "sim/src/measure/load_terms.hpp"

namespace carom::engine {

class Tallies;
struct ImpactBatch;

/// Sums one thread's loads.
class LoadAccumulator {
public:
    /// All three must last until `flush`. The lock guards the books' maps.
    void open(Tallies& tallies, const Particles& particles, std::mutex& lock);
    void add(const Load& load);
    /// Adds the impacts that `gather` appends to a batch.
    void add_impacts(Callback<ImpactBatch&> gather);
    /// Enters all that it holds, and hands over its dozes. No other clerk may be at work.
    void flush(std::vector<SleepStart>& sleep_starts);
    [[nodiscard]] std::vector<SleepStart>& sleep_starts() { return sleep_starts_; }

private:
    class Scratch;

    std::shared_ptr<Scratch> scratch_;
    std::vector<SleepStart> sleep_starts_;
};

}  // namespace carom::engine
