#include "sim/src/measure/event_buffer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "carom/sim/error.hpp"
#include "carom/sim/limits.hpp"

namespace carom::engine {
namespace {

/// An event's sort key. Two events that tie in every field are of one particle, so they lie in order in one buffer.
struct EventKey {
    double time;
    const Event* event;

    bool operator<(const EventKey& other) const {
        if (time != other.time) return time < other.time;
        const auto rest = [](const Event* at) { return std::tuple(at->particle, at->pair, at->other, at->kind); };
        if (rest(event) != rest(other.event)) return rest(event) < rest(other.event);
        // Crossings are found in the order of a BVH traversal, on which no result may depend.
        if (event->kind == EventKind::cross && event->feature != other.event->feature) {
            return event->feature < other.event->feature;
        }
        return event < other.event;
    }
};

}  // namespace

void EventBuffer::keep(const Event& event) {
    check_event_count(events.size());
    events.push_back(event);
}

void EventBuffers::open(const Workers& workers, bool keep_events) {
    buffers_.resize(workers.count());
    for (EventBuffer& buffer : buffers_) {
        buffer.keeps = keep_events;
        buffer.defers = false;
        buffer.deferred.clear();
        buffer.totals = {};
        buffer.events.clear();
    }
}

bool EventBuffers::publish(Totals& totals, std::vector<Event>& events, const Workers& workers) {
    append_in_order(events, workers);
    std::uint64_t removed = 0;
    for (EventBuffer& buffer : buffers_) {
        const Totals own = std::exchange(buffer.totals, {});
        totals += own;
        removed += own.removed();
        buffer.events.clear();
    }
    return removed > 0;
}

/// A bucket sort by time. The buckets are sorted in parallel.
void EventBuffers::append_in_order(std::vector<Event>& events, const Workers& workers) {
    std::size_t count = 0;
    double earliest = infinity, latest = -infinity;
    for (const EventBuffer& buffer : buffers_) {
        count += buffer.events.size();
        for (const Event& event : buffer.events) earliest = min(earliest, event.time), latest = max(latest, event.time);
    }
    if (count == 0) return;
    check_event_count(events.size() + count);

    const std::size_t buckets = count / 8 + 1;
    const double span = max(latest - earliest, std::numeric_limits<double>::min());
    const auto bucket_of = [&](const Event& event) {
        return std::size_t((event.time - earliest) / span * double(buckets - 1));
    };
    std::vector<std::uint32_t> ends(buckets + 1);
    for (const EventBuffer& buffer : buffers_) {
        for (const Event& event : buffer.events) ++ends[bucket_of(event) + 1];
    }
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    std::vector<EventKey> keys(count);
    for (const EventBuffer& buffer : buffers_) {
        for (const Event& event : buffer.events) keys[ends[bucket_of(event)]++] = {event.time, &event};
    }

    const std::size_t before = events.size();
    events.resize(before + count);
    workers.for_ranges(buckets, 256, [&](std::size_t first, std::size_t end) {
        for (std::size_t bucket = first; bucket < end; ++bucket) {
            const std::size_t start = bucket > 0 ? ends[bucket - 1] : 0;
            std::sort(keys.begin() + std::ptrdiff_t(start), keys.begin() + ends[bucket]);
            for (std::size_t place = start; place < ends[bucket]; ++place) events[before + place] = *keys[place].event;
        }
    });
}

void check_event_count(std::size_t count) {
    if (count <= limits::events_per_step) return;
    throw Error(fmt::format("a step has more than {} events to keep; use a shorter step", limits::events_per_step));
}

void refuse_contacts(ParticleId particle) {
    throw Error(fmt::format("particle {} makes more than {} contacts in one step; use a shorter step or a lower speed",
                            particle, limits::events_per_step));
}

}  // namespace carom::engine
