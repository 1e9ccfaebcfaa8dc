#include "carom/sim/cpu/traffic.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "carom/sim/flight/departure.hpp"
#include "carom/sim/limits.hpp"

namespace carom::engine {
namespace {

constexpr std::size_t chunk = 512;

/// Makes a leg the only one of its path.
void begin_path(Leg& leg) {
    leg.last = &leg;
    leg.previous = leg.next = leg.twin = nullptr;
    leg.notes = nullptr;
}

/// Flies a particle that meets no other any more to the end of the stage.
void finish(const Stage& stage, Leg& leg, ParticleLog<Journal>& log) {
    for (bool clear = leg.clear; !leg.flight.done(stage); clear = false) {
        const Chord chord = chord_of(stage, leg.ball, leg.flight);
        land(stage, leg.ball, leg.flight, chord,
             clear ? Stop{chord.duration, chord.cast.at(1)} : first_stop(stage, chord), log);
    }
}

}  // namespace

void Traffic::depart(const Stage& stage, const ParticlesView& particles, const Bed& bed, Journals& journals,
                     const Workers& workers) {
    firsts_.reset(particles.size);
    has_bed_ = !bed.empty();
    workers.for_ranges(particles.size, chunk, [&](std::size_t first, std::size_t end) {
        Journal& journal = journals.mine(workers);
        for (auto slot = std::uint32_t(first); slot < end; ++slot) {
            const Ball ball = particles.ball_at(slot);
            Leg& leg = *new (&firsts_[slot])
                           Leg{.ball = ball,
                               .flight = bed.carries(slot) ? bed.flight(stage, particles, slot)
                                                           : engine::depart(stage, particles, slot, ball, journal),
                               .slot = slot};
            leg.flight.joins = bed.touches(slot);
            leg.last = &leg;
            leg.plan(stage);
        }
    });
}

/// A first guess: the time in which a typical particle goes as far as the next one is away.
double Traffic::longest_window(const Stage& stage) const {
    if (firsts_.size() <= 4 * group_size) return infinity;
    std::array<double, 31> speeds{}, radii{};
    for (std::size_t k = 0; k < speeds.size(); ++k) {
        const Leg& leg = firsts_[k * firsts_.size() / speeds.size()];
        speeds[k] = length(leg.flight.chord);
        radii[k] = leg.ball.radius;
    }
    const auto median = [](auto& values) {
        std::ranges::nth_element(values, values.begin() + values.size() / 2);
        return values[values.size() / 2];
    };
    return max(max(grid_.spacing(), 2 * median(radii)) / (median(speeds) + 1e-300), stage.duration / 4096);
}

void Traffic::fly(const Stage& stage, const ParticlesView& particles, Journals& journals, const Workers& workers) {
    const std::span ids(particles.id, particles.size);
    const auto sort_in_space = [&](double start, double end) {
        grid_.build(
            ids, [&](std::size_t slot) { return firsts_[slot].orb(start, end); }, stage.periodic, 1.15F, workers);
    };
    if (grid_.items().empty()) sort_in_space(0, 0);

    std::size_t most_legs = 1 << 12;
    for (double start = 0; start < stage.duration;) {
        const double left = stage.duration - start;
        const double windows = std::ceil(left / min(window_, longest_window(stage)));
        const double end = windows > 1 ? max(start + left / windows, std::nextafter(start, infinity)) : stage.duration;
        sort_in_space(start, end);
        const Window window{stage, start, end, grid_, firsts_.all(), has_bed_, most_legs};
        if (!solve(window, workers)) {
            // Either the window is too long, or a jam has all its impacts at one instant.
            if (most_legs > limits::events_per_step / 4) refuse_contacts(firsts_[0].ball.id);
            rewind();
            most_legs *= 2;
            window_ = (end - start) / 4;
            continue;
        }
        commit(window, particles, journals, workers);

        // With more than about one impact for each particle in a window, a change at a border spreads far.
        std::size_t legs = 0;
        for (const Region& region : regions_) legs += region.legs();
        window_ = (end - start) * min(double(particles.size + 1024) / double(legs + 1), 4.0);
        start = end;
    }
}

bool Traffic::solve(const Window& window, const Workers& workers) {
    const unsigned count =
        std::min(std::bit_ceil(workers.count()), std::bit_floor(unsigned(firsts_.size() / 512) | 1U));
    regions_.resize(count);
    std::atomic<bool> solved = true;
    workers.for_each(count, [&](std::size_t index) {
        Region& region = regions_[index];
        region.open(window, grid_.limits(unsigned(index), unsigned(index) + 1, count));
        region.seed();
        if (!region.run()) solved = false;
    });

    // Neighbours are joined in twos, then fours, and so on. The first of each run takes over the rest.
    for (unsigned half = 1; half < count && solved; half *= 2) {
        workers.for_each(count / 2, [&](std::size_t left) {
            const auto first = unsigned(left / half * 2 * half);
            regions_[first + left % half].seed_border(grid_.limits(first + half, first + 2 * half, count));
        });
        workers.for_each(count / (2 * half), [&](std::size_t run) {
            const auto first = unsigned(run * 2 * half);
            regions_[first].absorb(std::span(regions_).subspan(first + 1, 2 * half - 1),
                                   grid_.limits(first, first + 2 * half, count));
            if (!regions_[first].run()) solved = false;
        });
    }
    return solved;
}

void Traffic::rewind() {
    for (Leg& leg : firsts_.all()) begin_path(leg);
}

void Traffic::commit(const Window& window, const ParticlesView& particles, Journals& journals, const Workers& workers) {
    const Stage& stage = window.stage;
    workers.for_ranges(particles.size, chunk, [&](std::size_t first, std::size_t end) {
        Journal& journal = journals.mine(workers);
        for (std::size_t slot = first; slot < end; ++slot) {
            Leg& path = firsts_[slot];
            ParticleLog<Journal> log{journal, particles.supports[slot]};
            for (const Leg* leg = path.next; leg != nullptr; leg = leg->next) {
                for (const Note* note = leg->notes; note != nullptr; note = note->next) std::visit(log, note->report);
            }
            Leg& last = *path.last;
            if (last.flight.contacts > limits::events_per_step) refuse_contacts(last.ball.id);
            if (window.end == stage.duration) {
                finish(stage, last, log);
                store(particles, slot, last.flight);
            } else if (&last != &path) {
                path = last;
                begin_path(path);
            }
        }
    });
}

}  // namespace carom::engine
