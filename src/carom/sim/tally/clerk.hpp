#pragma once

#include <mutex>
#include <vector>

#include "carom/sim/tally/books.hpp"

namespace carom::engine {

/// A particle that fell asleep in the stage that began at `time`.
struct Doze {
    ParticleId particle = 0;
    double time = 0;
};

/// Sums one thread's loads. A map is too large for each thread to have its own, so the clerk holds a few triangles'
/// sums back, and enters them together under a lock.
class Clerk {
public:
    /// All three must outlive the clerk's use.
    void open(Books& books, const Particles& particles, std::mutex& lock);
    void add(const Load& load);
    /// Enters all that it holds, and hands over its dozes.
    void settle(std::vector<Doze>& dozes);

private:
    struct Slip {
        TriangleSums* target;
        Fixed push, wear, mass;
        bool lasting;
    };

    /// Returns the mass, as it was counted.
    Fixed add_arrival(const Load& load, Sums& sums) const;
    void enter_slips();

    Books* books_ = nullptr;
    const Particles* particles_ = nullptr;
    std::mutex* lock_ = nullptr;
    std::vector<Sums> sums_;  ///< By account.
    std::vector<Slip> slips_;
    std::vector<Doze> dozes_;
};

}  // namespace carom::engine
