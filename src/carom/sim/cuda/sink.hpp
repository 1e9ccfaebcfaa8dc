#pragma once

#include "carom/sim/cuda/jobs.hpp"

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
        const Books::Page page = ledger.pages[load.tag.collider];
        const auto adding_from = [&](std::size_t first) {
            return [sums = ledger.sums + first](std::size_t place, const Fixed& amount) {
                add_atomically(sums[place], amount);
            };
        };
        const auto to_account = adding_from((std::size_t{page.account} * ledger.copies + thread % ledger.copies) *
                                            LedgerView::account_size);

        Fixed mass;
        if (Tariff::arrives(load)) {
            mass = ledger.tariff.enter_arrival(load, job.particles.mass[load.slot], job.particles.born[load.slot],
                                               to_account);
        }
        if (page.gauges.load) ledger.tariff.enter_impulse(load, to_account);
        if (ledger.maps[page.account] == ledger.maps[page.account + 1]) return;
        const std::size_t triangle = std::uint32_t(load.tag.feature) - page.first_feature;
        const auto to_triangle = adding_from(ledger.maps[page.account] + triangle * LedgerView::triangle_size);
        ledger.tariff.enter_wear(load, mass, to_account, [&](const Slip& slip) { slip.enter(to_triangle); });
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
