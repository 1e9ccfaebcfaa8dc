#include "sim/src/spawn/separate.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "carom/math/matrix.hpp"
#include "sim/src/spawn/neighbour_lists.hpp"

namespace carom::engine {
namespace {

/// What its neighbours do to one ball, if each contact is a unit spring.
struct Squeeze {
    Vec3d push{};
    Mat3d stiffness{.columns = {}};
    int contacts = 0;
    double overlap = 0;    ///< The sum of the true overlaps, in radii.
    bool cramped = false;  ///< Whether some gap is too narrow to leave alone.

    /// The step along the push that would relax these springs most, short of flinging the ball at others.
    [[nodiscard]] Vec3d step() const {
        const double resistance = dot(push, stiffness * push);
        return resistance > length_squared(push) ? push * (length_squared(push) / resistance) : push;
    }
};

/// Gauss-Seidel relaxation of balls made a little too large. Aiming for that margin ends the true overlaps, which
/// would otherwise only shrink.
class Separator {
public:
    Separator(std::span<IncrementalGrid::Ball> balls, const FillDomain& domain, std::uint64_t seed,
              const Workers& workers)
        : domain_(domain),
          balls_(balls),
          neighbours_(balls, domain, workers),
          seed_(seed),
          slack_(balls.size(), 0),
          unsettled_(balls.size(), 1) {}

    /// When progress stalls, the margin may be what jams, so it shrinks. If that fails and only a few are stuck, they
    /// are in pockets too small for them, and move out.
    [[nodiscard]] bool run() {
        constexpr std::uint64_t most_evictions = 16;
        for (std::uint64_t evictions = 0; evictions < most_evictions; ++evictions) {
            for (const double margin : {2 * NeighbourLists::gap_fraction, 0.02, 0.01, 0.005}) {
                margin_ = margin;
                if (relax()) return true;
            }
            if (std::size_t(std::ranges::count(unsettled_, 1)) > balls_.size() / 10 + 8) break;
            evict(evictions);
        }
        return false;
    }

private:
    /// Returns whether the overlaps ended before they stopped shrinking.
    bool relax() {
        // Overshooting spreads pressure faster, but can set a ball rattling for ever, so each round ends without.
        constexpr int over_relaxed_iterations = 12, iterations = 16, most_renewals = 2;
        const double least_gain = clamp(balls_.size() / 50'000.0, 0.01, 0.2);  // With few balls, patience is cheap.
        double before = infinity;
        for (int renewals = 0;;) {
            double overlap = 0;
            for (int count = 0; count < iterations; ++count) {
                overlap = iterate(0.8 * margin_, count < over_relaxed_iterations ? 1.8 : 1);
                if (count % 2 == 1 || overlap == 0) neighbours_.update(balls_);
                if (overlap == 0 && are_apart()) return true;
            }
            if (overlap >= (1 - least_gain) * before) {
                // A ball that does not list its neighbour never yields to it, which looks like a jam.
                if (renewals++ == most_renewals) return false;
                neighbours_.renew(balls_);
                std::ranges::fill(unsettled_, 1);
                overlap = infinity;
            }
            before = overlap;
        }
    }

    /// A settled ball may have been bumped by one that does not list it, so this looks at all.
    bool are_apart() {
        std::ranges::fill(unsettled_, 1);
        return iterate(0, 1) == 0;  // Then it has moved nothing.
    }

    /// Nudges each ball that is nearer to another than `least_gap` radii. Returns the overlaps that it found.
    double iterate(double least_gap, double relaxation) {
        std::vector<double> overlaps(balls_.size() / NeighbourLists::tile_size + 1);
        neighbours_.for_tiles([&](std::uint32_t first, std::uint32_t end) {
            double overlap = 0;
            for (std::uint32_t member = first; member < end; ++member) {
                if (unsettled_[member] == 0) continue;
                const Squeeze squeeze = find_overlaps(member, least_gap);
                unsettled_[member] = squeeze.cramped ? 1 : 0;
                if (!squeeze.cramped) continue;

                const Vec3d step = squeeze.step() * (squeeze.contacts >= 3 ? relaxation : 1);
                balls_[member].position = domain_.slide(balls_[member], step, slack_[member]);
                overlap += squeeze.overlap;
            }
            overlaps[first / NeighbourLists::tile_size] = overlap;
        });
        return std::accumulate(overlaps.begin(), overlaps.end(), 0.0);
    }

    /// Also unsettles the neighbours that are too near.
    Squeeze find_overlaps(std::uint32_t member, double least_gap) {
        const IncrementalGrid::Ball& ball = balls_[member];
        Squeeze squeeze;
        const auto touch = [&](const IncrementalGrid::Ball& other, const Vec3d& offset) {
            const double unit = other.radius > 0 ? min(ball.radius, other.radius) : ball.radius;
            const double distance = length(offset), gap = distance - (ball.radius + other.radius);
            if (gap >= margin_ * unit) return false;

            const Vec3d away = distance > 0 ? offset / distance : Random(seed_, Stream::parting, member, 0).direction();
            squeeze.push += away * (margin_ * unit - gap);
            for (int axis = 0; axis < 3; ++axis) squeeze.stiffness.columns[std::size_t(axis)] += away * away[axis];
            ++squeeze.contacts;
            squeeze.overlap += max(-gap, 0.0) / unit;
            squeeze.cramped = squeeze.cramped || gap < least_gap * unit;
            return gap < least_gap * unit;
        };

        const IncrementalGrid::Ball probe{ball.position, ball.radius * (1 + margin_)};
        for (const std::uint32_t index : neighbours_.of(member)) {
            const IncrementalGrid::Ball& other = balls_[index];
            const Vec3d offset = image_near(ball.position - other.position, {}, domain_.periodic());
            if (length_squared(offset) >= square(probe.radius + other.radius) || !touch(other, offset)) continue;
            std::atomic_ref(unsettled_[index]).store(1, std::memory_order_relaxed);  // Two tiles may border on it.
        }
        const IncrementalGrid& existing = domain_.space().existing();
        existing.for_each_overlap(probe,
                                  [&](std::uint32_t other, const Vec3d& offset) { touch(existing[other], offset); });
        return squeeze;
    }

    void evict(std::uint64_t round) {
        for (std::uint32_t member = 0; member < balls_.size(); ++member) {
            if (unsettled_[member] == 0 || find_overlaps(member, 0).overlap == 0) continue;
            Random random(seed_, Stream::fill_eviction, member, round);
            if (const auto place = domain_.draw(balls_[member].radius, random)) balls_[member].position = *place;
            slack_[member] = 0;
        }
        neighbours_.renew(balls_);
    }

    const FillDomain& domain_;
    std::span<IncrementalGrid::Ball> balls_;
    NeighbourLists neighbours_;
    std::uint64_t seed_;
    double margin_ = 0;  ///< The gap to aim for, as a share of the smaller radius.
    std::vector<float> slack_;
    std::vector<std::uint8_t> unsettled_;
};

/// The balls' indices, column by column, which keeps neighbours together in memory.
std::vector<std::uint32_t> order_in_space(std::span<const IncrementalGrid::Ball> balls, const Bounds& region) {
    constexpr std::uint64_t columns = 64;
    const double cells_per_length = (columns - 1) / max_norm(region.size());
    std::vector<std::uint64_t> keys(balls.size());
    for (std::uint32_t ball = 0; ball < balls.size(); ++ball) {
        const auto cell = cast<std::uint64_t>(max(balls[ball].position - region.low, {}) * cells_per_length);
        keys[ball] = ((cell.z * columns + cell.y) * columns + cell.x) << 32 | ball;
    }
    std::ranges::sort(keys);
    return {keys.begin(), keys.end()};  // The low halves.
}

}  // namespace

bool separate(std::span<IncrementalGrid::Ball> balls, const FillDomain& domain, std::uint64_t seed,
              const Workers& workers) {
    const std::vector<std::uint32_t> order = order_in_space(balls, domain.region());
    std::vector<IncrementalGrid::Ball> sorted(balls.size());
    std::ranges::transform(order, sorted.begin(), [&](std::uint32_t ball) { return balls[ball]; });
    if (!Separator(sorted, domain, seed, workers).run()) return false;
    for (std::uint32_t member = 0; member < order.size(); ++member) balls[order[member]] = sorted[member];
    return true;
}

}  // namespace carom::engine
