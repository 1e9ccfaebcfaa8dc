#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "carom/sim/error.hpp"
#include "carom/sim/limits.hpp"
#include "carom/sim/validate.hpp"
#include "sim/src/spawn/fill_domain.hpp"

namespace carom::engine {
namespace {

/// Places the balls of one fill by random sequential addition, the largest first: a ball that lands on another is drawn
/// again. That cannot pass a packing of 0.38, so a dense fill lets the balls overlap and then pushes them apart.
class Packer {
public:
    Packer(const SpawnContext& context, const Fill& request, const SizeDistribution& sizes)
        : domain_(context, request, sizes.largest()),
          seed_(context.environment.settings.seed),
          first_id_(context.particles.next_id),
          count_(std::uint32_t(request.count)),
          workers_(count_ > grain ? context.environment.workers : Workers(1)) {
        const double packing = estimate_packing(domain_, count_, sizes.mean_volume(), seed_, first_id_);
        scatter(sizes);
        if (!domain_.space().exclusive() || (packing < dense && place_sequentially())) return;
        if (!separate(balls_, domain_, seed_, workers_))
            refuse_fill(count_, fmt::format("they jam at a packing of {:.2f}", packing));
    }

    /// In the order of their ids.
    [[nodiscard]] std::vector<Sphere> take_balls() && {
        for (Sphere& ball : balls_) ball.position = domain_.space().wrapped(ball.position);
        return std::move(balls_);
    }

private:
    /// The packing above which pushing balls apart is quicker than drawing places until one is free.
    static constexpr double dense = 0.22;
    static constexpr std::size_t grain = 4096;
    static constexpr std::uint32_t most_attempts = 1000;

    [[nodiscard]] Vec3d draw_place(std::uint32_t ball, std::uint64_t attempt) const {
        Random random(seed_, Stream::fill_place, first_id_ + ball, attempt);
        const auto place = domain_.draw(balls_[ball].radius, random);
        if (!place) refuse_fill(count_, no_gap_for_fill);
        return *place;
    }

    /// Gives each ball a size and a place, with no regard for the others.
    void scatter(const SizeDistribution& sizes) {
        balls_.resize(count_);
        workers_.for_ranges(count_, grain, [&](std::size_t first, std::size_t end) {
            for (auto ball = std::uint32_t(first); ball < end; ++ball) {
                balls_[ball].radius = sizes.radius(Random(seed_, Stream::fill_size, first_id_ + ball, 0).uniform());
                balls_[ball].position = draw_place(ball, 0);
            }
        });
    }

    /// Draws again for each ball that lands on another. Returns false if one finds no free place.
    bool place_sequentially() {
        std::vector<std::uint32_t> order(count_);
        std::iota(order.begin(), order.end(), 0);
        const auto radius = [&](std::uint32_t ball) { return balls_[ball].radius; };
        const std::greater larger;
        if (!std::ranges::is_sorted(order, larger, radius)) std::ranges::stable_sort(order, larger, radius);

        IncrementalGrid grid = domain_.make_grid();
        grid.reserve(count_);
        for (std::size_t first = 0; first < count_; first += grain) {
            if (!place_batch(std::span(order).subspan(first, std::min(grain, count_ - first)), grid)) return false;
        }
        return true;
    }

    /// Most draws fail by landing on a ball of an earlier batch, and that can be tested in parallel.
    bool place_batch(std::span<const std::uint32_t> batch, IncrementalGrid& grid) {
        std::vector<std::uint32_t> attempts(batch.size(), 1);
        workers_.for_ranges(batch.size(), 64, [&](std::size_t first, std::size_t end) {
            for (std::size_t index = first; index < end; ++index) draw_clear(batch[index], grid, attempts[index]);
        });
        IncrementalGrid latest = domain_.make_grid();
        for (std::size_t index = 0; const std::uint32_t ball : batch) {
            std::uint32_t& attempt = attempts[index++];
            if (latest.overlaps(balls_[ball])) draw_clear(ball, grid, attempt);
            if (attempt > most_attempts) return false;
            latest.add(balls_[ball]);
            grid.add(balls_[ball]);
        }
        return true;
    }

    /// Draws places until a ball overlaps none in the grid, or `attempt` exceeds `most_attempts`.
    void draw_clear(std::uint32_t ball, const IncrementalGrid& grid, std::uint32_t& attempt) {
        for (; attempt <= most_attempts && grid.overlaps(balls_[ball]); ++attempt) {
            balls_[ball].position = draw_place(ball, attempt);
        }
    }

    FillDomain domain_;
    std::uint64_t seed_;
    ParticleId first_id_;
    std::uint32_t count_;
    Workers workers_;
    std::vector<Sphere> balls_;
};

/// Adds the particles of a fill. `grain_at` gives the place of each.
template <typename GrainAt>
void add_placed(const SpawnContext& context, const Fill& request, const GrainAt& grain_at) {
    const ParticleId first = context.particles.next_id;
    // A `Particle` is several times the size of a `Sphere`, so they are added in batches to save memory.
    std::vector<Particle> batch;
    for (std::uint32_t index = 0; index < request.count; ++index) {
        const Grain grain = grain_at(index);
        Particle& particle = batch.emplace_back(request.particle);
        particle.position = grain.ball.position;
        particle.radius = grain.ball.radius;
        particle.orientation = grain.orientation;
        Random random(context.environment.settings.seed, Stream::launch, first + index, 0);
        if (request.speed > 0) particle.velocity += random.direction() * request.speed;
        if (batch.size() == 16'384 || index + 1 == request.count) {
            context.particles.add(batch, context.environment);
            batch.clear();
        }
    }
}

}  // namespace

double estimate_packing(const FillDomain& domain, std::uint32_t count, double mean_volume, std::uint64_t seed,
                        ParticleId first_id) {
    constexpr std::uint32_t most_samples = 200'000;
    const std::uint32_t enough = std::clamp(count, 64U, 8192U);
    Random random(seed, Stream::fill_probe, first_id, 0);
    std::uint32_t samples = 0, free = 0;
    for (; free < enough && samples < most_samples; ++samples) {
        if (domain.holds({random.in_box(domain.region()), 0})) ++free;
    }
    const double free_fraction = double(free) / samples;
    if (free == 0) refuse_fill(count, "colliders or particles take up the whole box, or nearly");
    if (free_fraction < 0.001 && count > 1000) refuse_fill(count, "under 0.1% of the box is free; draw it closer");
    if (!domain.space().exclusive()) return 0;

    const Vec3d size = domain.region().size();
    const double packing = mean_volume * count / (size.x * size.y * size.z * free_fraction);
    const double sampling_error = 3 * sqrt((1 - free_fraction) / free);
    if (packing > limits::fill_packing * (1 + sampling_error)) {
        refuse_fill(count, fmt::format("they would take up {:.3g} times the free space, and a fill reaches {} at most",
                                       packing, limits::fill_packing));
    }
    return packing;
}

ParticleId fill(const SpawnContext& context, const Fill& request) {
    validate(request, context.environment.settings);
    const ParticleId first = context.particles.next_id;
    if (request.count == 0) return first;
    if (context.particles.size() + request.count > limits::particles ||
        request.count > std::numeric_limits<ParticleId>::max() - first) {
        throw Error(fmt::format("a fill of {} would pass the limit of {} particles", request.count, limits::particles));
    }
    if (request.particle.clump) {
        const std::vector<Grain> clumps = place_clumps(context, request);
        add_placed(context, request, [&](std::uint32_t index) { return clumps[index]; });
    } else {
        const auto balls = Packer(context, request, SizeDistribution(request.sizes)).take_balls();
        add_placed(context, request, [&](std::uint32_t index) { return Grain{balls[index]}; });
    }
    return first;
}

}  // namespace carom::engine
