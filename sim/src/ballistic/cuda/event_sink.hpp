#pragma once

#include "sim/src/ballistic/cuda/jobs.hpp"

namespace carom::engine::cuda {

/// Takes one thread's events and loads, as a `EventBuffer` does on the CPU.
struct EventSink {
    const BallisticJob& job;
    std::uint32_t thread;
    Totals totals{};

    CAROM_HOST_DEVICE void add(const Event& event) {
        ++totals.events[std::size_t(event.kind)];
        if (job.events.capacity > 0) job.events.append(event);
    }

    CAROM_DEVICE_CALL void add(const Load& load) const {
        if (load.kind == Load::Kind::sleep_start)
            return job.sleep_starts.append({job.particles.id[load.slot], load.time});
        const DeviceTalliesView& device_tallies = job.device_tallies;
        const TallyLocation location = device_tallies.locations[load.tag.collider];
        const auto adding_from = [&](std::size_t first) {
            return [sums = device_tallies.sums + first](std::size_t place, double amount) {
                add_atomically(sums[place], ExactSum::fit(amount));
            };
        };
        const std::size_t copy = std::size_t{location.tally} * device_tallies.copies + thread % device_tallies.copies;
        add_load_terms(load, location, job.particles, adding_from(copy * entry::size),
                       [&](const TriangleLoad& triangle_load) {
                           const std::size_t triangle = location.triangle(load.tag.feature);
                           const auto to_triangle = adding_from(device_tallies.maps + triangle * triangle_entry::size);
                           if (triangle_load.is_hit()) to_triangle(triangle_entry::hits, 1);
                           to_triangle(triangle_entry::push, triangle_load.push);
                           to_triangle(triangle_load.place, triangle_load.amount);
                       });
    }

    /// Adds this thread's counts to the launch's.
    CAROM_HOST_DEVICE void close() const {
        const auto hand_in = [](std::uint64_t& sum, std::uint64_t count) {
            if (count > 0) add_atomically(sum, count);
        };
        Totals& all = job.counters->totals;
        for (std::size_t kind = 0; kind < all.events.size(); ++kind) hand_in(all.events[kind], totals.events[kind]);
        hand_in(all.escaped, totals.escaped);
        hand_in(all.expired, totals.expired);
    }
};

}  // namespace carom::engine::cuda
