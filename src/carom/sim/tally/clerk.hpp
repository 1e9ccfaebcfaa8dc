#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "carom/sim/tally/books.hpp"

namespace carom::engine {

struct Strikes;
struct Volley;

/// Sums one thread's loads. It has its own copy of small maps, as threads would slow each other there. Large maps are
/// shared, and it writes to them under a lock.
class Clerk {
public:
    /// All three must last until `settle`.
    void open(Books& books, const Particles& particles, std::mutex& lock);
    void add(const Load& load);
    /// Adds the bounces of the round that a volley has just flown.
    void add_bounces(const Stage& stage, const Volley& volley);
    /// Enters all that it holds, and hands over its dozes. No other clerk may be at work.
    void settle(std::vector<Doze>& dozes);
    [[nodiscard]] std::vector<Doze>& dozes() { return dozes_; }

private:
    void add_slip(const Tag& tag, const Slip& slip);
    void enter_strikes();
    void enter_slips();

    Books* books_ = nullptr;
    const Particles* particles_ = nullptr;
    std::mutex* lock_ = nullptr;
    std::vector<Sums> sums_;                             ///< By account.
    std::vector<std::pair<TriangleSums*, Slip>> slips_;  ///< They wait while their triangles come into the cache.
    std::vector<TriangleSums> own_maps_;                 ///< End to end. Empty if they are large.
    std::vector<std::uint8_t> is_touched_;
    std::vector<std::pair<TriangleSums*, std::uint32_t>> touched_;  ///< The shared sums, and the index of its own.
    std::shared_ptr<Strikes> strikes_;
    std::vector<Doze> dozes_;
};

}  // namespace carom::engine
