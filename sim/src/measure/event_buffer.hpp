#pragma once

#include <span>
#include <vector>

#include "carom/parallel/workers.hpp"
#include "carom/sim/event.hpp"
#include "sim/src/measure/load_accumulator.hpp"

namespace carom::engine {

/// One thread's events, in any order but that each particle's own follow each other as they happened.
struct alignas(128) EventBuffer {
    bool keeps = true;
    Totals totals;
    std::vector<Event> events;
    LoadAccumulator accumulator;

    void add(const Load& load) { accumulator.add(load); }
    void add(const Event& event) {
        ++totals.events[std::size_t(event.kind)];
        if (keeps) keep(event);
    }

private:
    void keep(const Event& event);
};

/// A journal for each thread.
class EventBuffers {
public:
    void open(const Workers& workers, bool keep_events);
    /// The calling thread's.
    [[nodiscard]] EventBuffer& mine(const Workers& workers) { return event_buffers_[workers.current()]; }
    [[nodiscard]] std::span<EventBuffer> all() { return event_buffers_; }

    /// Empties the journals. Adds their counts to `totals`, and their events to `events` in time order, ties by ids.
    /// Returns whether any particle has been removed.
    bool publish(Totals& totals, std::vector<Event>& events, const Workers& workers);

private:
    void append_in_order(std::vector<Event>& events, const Workers& workers);

    std::vector<EventBuffer> event_buffers_;
};

/// Throws `Error` if there are more events to keep than `limits::events_per_step`.
void check_event_count(std::size_t count);

/// Throws the `Error` for a particle that makes more contacts in a step than `limits::events_per_step`.
[[noreturn]] void refuse_contacts(ParticleId particle);

}  // namespace carom::engine
