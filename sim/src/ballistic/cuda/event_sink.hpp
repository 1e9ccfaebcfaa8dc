#pragma once

#include "sim/src/ballistic/cuda/jobs.hpp"

namespace carom::engine::cuda {

/// Takes one thread's events and loads, as a `Journal` does on the CPU.
struct Sink {
    const FlightJob& job;
    std::uint32_t thread;
    Totals totals{};

    CAROM_HOST_DEVICE void add(const Event& event) {
        ++totals.events[std::size_t(event.kind)];
        if (job.events.capacity > 0) job.events.append(event);
    }

    CAROM_DEVICE_CALL void add(const Load& load) const {
        if (load.kind == Load::Kind::doze) return job.dozes.append({job.particles.id[load.slot], load.time});
        const LedgerView& ledger = job.ledger;
        const Page page = ledger.pages[load.tag.collider];
        const auto adding_from = [&](std::size_t first) {
            return [sums = ledger.sums + first](std::size_t place, double amount) {
                add_atomically(sums[place], Fixed::fit(amount));
            };
        };
        const std::size_t copy = std::size_t{page.account} * ledger.copies + thread % ledger.copies;
        enter_load(load, page, job.particles, adding_from(copy * entry::size), [&](const Slip& slip) {
            const std::size_t triangle = page.triangle(load.tag.feature);
            const auto to_triangle = adding_from(ledger.maps + triangle * triangle_entry::size);
            if (slip.is_hit()) to_triangle(triangle_entry::hits, 1);
            to_triangle(triangle_entry::push, slip.push);
            to_triangle(slip.place, slip.amount);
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
