#pragma once

#include <span>
#include <vector>

#include "carom/parallel/workers.hpp"
#include "carom/sim/event.hpp"
#include "sim/src/measure/load_accumulator.hpp"

namespace carom::engine {

/// One thread's events and loads. Each particle's own events are in time order; nothing else is.
struct alignas(128) EventBuffer {
    bool keeps = true;
    Totals totals;
    std::vector<Event> events;
    LoadAccumulator accumulator;

    /// While a stage may still be taken again, its loads wait here, since the accumulator cannot take any back.
    bool defers = false;
    std::vector<Load> deferred;

    void add(const Load& load) {
        if (load.count_in(totals)) return;
        defers ? deferred.push_back(load) : accumulator.add(load);
    }
    void add(const Event& event) {
        ++totals.events[std::size_t(event.kind)];
        if (keeps) keep(event);
    }

private:
    void keep(const Event& event);
};

/// An `EventBuffer` for each thread.
class EventBuffers {
public:
    void open(const Workers& workers, bool keep_events);
    /// The calling thread's buffer.
    [[nodiscard]] EventBuffer& mine(const Workers& workers) { return buffers_[workers.current()]; }
    [[nodiscard]] std::span<EventBuffer> all() { return buffers_; }

    /// Empties the buffers. Adds their counts to `totals`, and their events to `events` in time order, with ties
    /// ordered by ids. Returns whether any particle has been removed.
    bool publish(Totals& totals, std::vector<Event>& events, const Workers& workers);

private:
    void append_in_order(std::vector<Event>& events, const Workers& workers);

    std::vector<EventBuffer> buffers_;
};

/// Throws `Error` if there are more events to keep than `limits::events_per_step`.
void check_event_count(std::size_t count);

/// Throws the `Error` for a particle that makes more contacts in a step than `limits::events_per_step`.
[[noreturn]] void refuse_contacts(ParticleId particle);

}  // namespace carom::engine
