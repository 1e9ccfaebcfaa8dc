#include "sim/src/toi/toi_solver.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "carom/sim/error.hpp"
#include "carom/sim/limits.hpp"

namespace carom::engine {

/// A first guess: the time in which a typical particle goes as far as the next one is away.
double Traffic::longest_window(const Stage& stage, std::size_t count) const {
    if (count <= std::size_t{4} * group_size) return infinity;
    std::array<double, 31> speeds{}, radii{};
    for (std::size_t k = 0; k < speeds.size(); ++k) {
        const Track& track = paths_.tracks()[k * count / speeds.size()];
        speeds[k] = length(track.chord);
        radii[k] = track.radius;
    }
    const auto median = [](auto& values) {
        std::ranges::nth_element(values, values.begin() + values.size() / 2);
        return values[values.size() / 2];
    };
    return max(max(grid_.spacing(), 2 * median(radii)) / (median(speeds) + 1e-300), stage.duration / 4096);
}

void Traffic::fly(const Stage& stage, const ParticlesView& particles, const Bed& bed, Journals& journals,
                  const Workers& workers) {
    const auto sort_in_space = [&](double start, double end) {
        const auto orb_of = [&](std::size_t slot) { return paths_.tracks()[slot].orb(start, end); };
        grid_.build({particles.id, particles.size}, orb_of, {stage.periodic, 1.2F, false}, workers);
    };
    paths_.depart(stage, particles, bed, journals, workers);
    if (grid_.items().empty()) sort_in_space(0, 0);

    std::size_t most_legs = 1 << 12;
    for (double start = 0; start < stage.duration;) {
        const double left = stage.duration - start;
        const double windows = std::ceil(left / min(window_, longest_window(stage, particles.size)));
        const double end = windows > 1 ? max(start + left / windows, std::nextafter(start, infinity)) : stage.duration;
        sort_in_space(start, end);
        if (!solve({stage, start, end, grid_, paths_, journals.mine(workers).keeps, most_legs}, workers)) {
            // Either the window is too long, or a jam has all its impacts at one instant.
            if (most_legs > limits::events_per_step / 4)
                throw Error("the particles jam with more impacts at one instant than memory holds");
            paths_.rewind();
            most_legs *= 2;
            window_ = (end - start) / 4;
            continue;
        }
        if (end < stage.duration) paths_.commit(journals, workers);

        // With more than about one impact for each particle in a window, a change at a border spreads far.
        std::size_t legs = 0;
        for (const Region& region : regions_) legs += region.legs();
        window_ = (end - start) * min(double(particles.size + 1024) / double(legs + 1), 4.0);
        start = end;
    }
    paths_.finish(journals, workers);
}

bool Traffic::solve(const Window& window, const Workers& workers) {
    const auto size = unsigned(grid_.items().size());
    // A slab for each thread, and more if one would not stay in cache. Every border costs some work twice.
    const unsigned count =
        std::min(std::bit_ceil(std::max(workers.count(), size >> 15)), std::bit_floor(size / 512 | 1U));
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
            regions_[first + left % half].watch_border(grid_.limits(first + half, first + 2 * half, count));
        });
        workers.for_each(count / (2 * half), [&](std::size_t run) {
            const auto first = unsigned(run * 2 * half);
            regions_[first].absorb(std::span(regions_).subspan(first, 2 * half),
                                   grid_.limits(first, first + 2 * half, count));
            if (!regions_[first].run()) solved = false;
        });
    }
    return solved;
}

}  // namespace carom::engine
