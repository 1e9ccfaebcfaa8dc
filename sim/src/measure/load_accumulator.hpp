#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "sim/src/measure/load_terms.hpp"

namespace carom::engine {

class Books;
struct Volley;

/// Sums one thread's loads.
class Clerk {
public:
    /// All three must last until `settle`. The lock guards the books' maps.
    void open(Books& books, const Particles& particles, std::mutex& lock);
    void add(const Load& load);
    /// Adds the bounces of the round that a volley has just flown.
    void add_bounces(const Volley& volley);
    /// Enters all that it holds, and hands over its dozes. No other clerk may be at work.
    void settle(std::vector<Doze>& dozes);
    [[nodiscard]] std::vector<Doze>& dozes() { return dozes_; }

private:
    class Desk;

    std::shared_ptr<Desk> desk_;
    std::vector<Doze> dozes_;
};

}  // namespace carom::engine
