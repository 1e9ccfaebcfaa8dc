#include "sim/src/toi/toi_solver.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "carom/sim/error.hpp"
#include "carom/sim/limits.hpp"

namespace carom::engine {

/// A first guess: the time in which a typical particle goes as far as the next one is away.
double ToiSolver::longest_window(const Stage& stage, std::size_t count) const {
    if (count <= std::size_t{4} * group_size) return infinity;
    std::array<double, 31> speeds{}, radii{};
    for (std::size_t k = 0; k < speeds.size(); ++k) {
        const SweptSphere& swept_sphere = paths_.swept_spheres()[k * count / speeds.size()];
        speeds[k] = length(swept_sphere.chord_velocity);
        radii[k] = swept_sphere.radius;
    }
    const auto median = [](auto& values) {
        std::ranges::nth_element(values, values.begin() + values.size() / 2);
        return values[values.size() / 2];
    };
    return max(max(grid_.spacing(), 2 * median(radii)) / (median(speeds) + 1e-300), stage.duration / 4096);
}

std::optional<ToiSolver::Retake> ToiSolver::solve_stage(const Stage& stage, const ParticlesView& particles,
                                                        const SolvedMotion& solved, bool may_stop,
                                                        EventBuffers& event_buffers, const Workers& workers) {
    const auto sort_in_space = [&](double start, double end) {
        const auto sphere_of = [&](std::size_t slot) { return paths_.swept_spheres()[slot].sphere(start, end); };
        grid_.build({particles.id, particles.size}, sphere_of, {stage.periodic, 1.2F, false}, workers);
    };
    joints_.clear();
    for (const StageJoint& joint : stage.joints) joints_.push_back(JointFlight::at_start(joint));
    if (particles.size == 0) return std::nullopt;
    paths_.begin_stage(stage, particles, solved, event_buffers, workers);
    if (grid_.items().empty()) sort_in_space(0, 0);

    std::size_t most_segments = 1 << 12;
    for (double start = 0; start < stage.duration;) {
        const double left = stage.duration - start;
        const double windows = std::ceil(left / min(window_, longest_window(stage, particles.size)));
        const double end = windows > 1 ? max(start + left / windows, std::nextafter(start, infinity)) : stage.duration;
        sort_in_space(start, end);
        const std::vector<JointFlight> joints_before = joints_;
        if (!solve({stage, start, end, grid_, paths_, event_buffers.mine(workers).keeps, most_segments, may_stop},
                   workers)) {
            // Either the window is too long, or a jam has all its impacts at one instant.
            if (most_segments > limits::events_per_step / 4)
                throw Error("the particles jam with more impacts at one instant than memory holds");
            paths_.roll_back();
            joints_ = joints_before;
            most_segments *= 2;
            window_ = (end - start) / 4;
            continue;
        }
        if (const Overrun overrun = first_overrun(stage, end, may_stop); overrun.time < infinity)
            return Retake{min(overrun.better_length, 0.75 * stage.duration), {}, overrun.is_exact};
        if (end < stage.duration) paths_.commit(event_buffers, workers);

        // With more than about one impact for each particle in a window, a change at a border spreads far.
        // Those of clumps count twice, since they take about twice the memory.
        std::size_t segments = 0;
        for (const Slab& slab : slabs_) segments += slab.segments() * (stage.has_clumps ? 2 : 1);
        window_ = (end - start) * min(double(particles.size + 1024) / double(segments + 1), 4.0);
        start = end;
    }
    if (Retake retake{.to_wake = paths_.hit_sleepers()}; !retake.to_wake.empty()) return retake;
    paths_.finish(event_buffers, workers);
    return std::nullopt;
}

/// Of those in a window that reaches to `end`.
Overrun ToiSolver::first_overrun(const Stage& stage, double end, bool may_stop) const {
    Overrun first = slabs_[0].first_overrun();
    for (const JointFlight& joint : joints_) {
        if (may_stop && joint.strays_at < end)
            first =
                std::min(first, {joint.strays_at, max(joint.better_end, tolerance::least_progress * stage.dt), true});
    }
    return first;
}

bool ToiSolver::solve(const Window& window, const Workers& workers) {
    const auto size = unsigned(grid_.items().size());
    // A slab for each thread, and more if one would not stay in cache. Every border costs some work twice.
    const unsigned count =
        std::min(std::bit_ceil(std::max(workers.count(), size >> 15)), std::bit_floor(size / 512 | 1U));
    slabs_.resize(count);
    std::atomic<bool> solved = true;
    workers.for_each(count, [&](std::size_t index) {
        Slab& slab = slabs_[index];
        slab.open(window, grid_.limits(unsigned(index), unsigned(index) + 1, count));
        slab.seed();
        if (!slab.run()) solved = false;
    });

    // Neighbours are joined in twos, then fours, and so on. The first of each run takes over the rest.
    for (unsigned half = 1; half < count && solved; half *= 2) {
        workers.for_each(count / 2, [&](std::size_t left) {
            const auto first = unsigned(left / half * 2 * half);
            slabs_[first + left % half].find_border_pairs(grid_.limits(first + half, first + 2 * half, count));
        });
        workers.for_each(count / (2 * half), [&](std::size_t run) {
            const auto first = unsigned(run * 2 * half);
            slabs_[first].merge(std::span(slabs_).subspan(first, 2 * half),
                                grid_.limits(first, first + 2 * half, count));
            if (!slabs_[first].run()) solved = false;
        });
    }
    return solved && slabs_[0].run_joints(joints_);
}

}  // namespace carom::engine
