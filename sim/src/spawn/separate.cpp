// Pushes the overlapping balls of a dense fill apart.
#include <algorithm>
#include <atomic>
#include <numeric>

#include "sim/src/spawn/neighbour_lists.hpp"

namespace carom::engine {
namespace {

/// The force of its neighbours on one ball, if each contact is a spring of unit stiffness.
struct Springs {
    Vec3d push{};
    Mat3d stiffness{.columns = {}};
    int contacts = 0;
    double overlap = 0;     ///< The sum of the true overlaps, in radii.
    bool too_near = false;  ///< Whether some gap is so narrow that the ball must move.

    /// The steepest-descent move that relaxes these springs most. It is never longer than `push`.
    [[nodiscard]] Vec3d move() const {
        const double resistance = dot(push, stiffness * push);
        return resistance > length_squared(push) ? push * (length_squared(push) / resistance) : push;
    }
};

/// Gauss-Seidel relaxation that aims for a small margin between the balls. With no margin, the overlaps would shrink
/// but never end.
class Separator {
public:
    Separator(std::span<Sphere> balls, const FillDomain& domain, std::uint64_t seed, const Workers& workers)
        : domain_(domain), balls_(balls), neighbours_(balls, domain, workers), seed_(seed) {}

    /// When progress stalls, the margin itself may cause the jam, so it is reduced. If that fails and only a few balls
    /// are stuck, they are in pockets too small for them, and are given new places.
    [[nodiscard]] bool run() {
        constexpr std::uint64_t most_relocations = 16;
        for (std::uint64_t round = 0; round < most_relocations; ++round) {
            for (const double margin : {2 * NeighbourLists::gap_fraction, 0.02, 0.01, 0.005}) {
                margin_ = margin;
                if (relax()) return true;
            }
            if (std::size_t(std::ranges::count(active_, 1)) > balls_.size() / 10 + 8) break;
            relocate(round);
        }
        return false;
    }

private:
    /// Returns whether the overlaps ended before they stopped shrinking.
    bool relax() {
        // Over-relaxation spreads pressure faster, but can keep a ball oscillating, so each round ends without it.
        constexpr int over_relaxed_iterations = 12, iterations = 16, most_rebuilds = 2;
        const double least_gain = clamp(balls_.size() / 50'000.0, 0.01, 0.2);  // Few balls can afford more rounds.
        double before = infinity;
        for (int rebuilds = 0;;) {
            double overlap = 0;
            for (int count = 0; count < iterations; ++count) {
                overlap = iterate(0.8 * margin_, count < over_relaxed_iterations ? 1.8 : 1);
                if (count % 2 == 1 || overlap == 0) neighbours_.update();
                if (overlap == 0 && are_apart()) return true;
            }
            if (overlap >= (1 - least_gain) * before) {
                // A ball that does not list its neighbour never moves away from it, which looks like a jam.
                if (rebuilds++ == most_rebuilds) return false;
                neighbours_.update(0);
                std::ranges::fill(active_, 1);
                overlap = infinity;
            }
            before = overlap;
        }
    }

    /// An inactive ball may have been hit by one that does not list it, so this checks them all.
    bool are_apart() {
        std::ranges::fill(active_, 1);
        return iterate(0, 1) == 0;  // If so, the iteration has moved nothing.
    }

    /// Moves each active ball that is nearer to another than `least_gap` radii. Returns the sum of the overlaps.
    double iterate(double least_gap, double relaxation) {
        std::vector<double> overlaps(balls_.size() / NeighbourLists::tile_size + 1);
        neighbours_.for_tiles([&](std::uint32_t first, std::uint32_t end) {
            double overlap = 0;
            for (std::uint32_t self = first; self < end; ++self) {
                if (active_[self] == 0) continue;
                const Springs springs = springs_on(self, least_gap);
                active_[self] = springs.too_near ? 1 : 0;
                if (!springs.too_near) continue;

                const Vec3d move = springs.move() * (springs.contacts >= 3 ? relaxation : 1);
                balls_[self].position = domain_.slide(balls_[self], move, slack_[self]);
                overlap += springs.overlap;
            }
            overlaps[first / NeighbourLists::tile_size] = overlap;
        });
        return std::accumulate(overlaps.begin(), overlaps.end(), 0.0);
    }

    /// Also makes the neighbours that are too near active.
    Springs springs_on(std::uint32_t self, double least_gap) {
        const Sphere& ball = balls_[self];
        Springs springs;
        const auto add_spring = [&](const Sphere& other, const Vec3d& offset) {
            const double unit = other.radius > 0 ? min(ball.radius, other.radius) : ball.radius;
            const double distance = length(offset), gap = distance - (ball.radius + other.radius);
            if (gap >= margin_ * unit) return false;

            const Vec3d away = distance > 0 ? offset / distance : Random(seed_, Stream::parting, self, 0).direction();
            springs.push += away * (margin_ * unit - gap);
            for (int axis = 0; axis < 3; ++axis) springs.stiffness.columns[std::size_t(axis)] += away * away[axis];
            ++springs.contacts;
            springs.overlap += max(-gap, 0.0) / unit;
            springs.too_near = springs.too_near || gap < least_gap * unit;
            return gap < least_gap * unit;
        };

        const Sphere query{ball.position, ball.radius * (1 + margin_)};
        for (const std::uint32_t index : neighbours_.of(self)) {
            const Sphere& other = balls_[index];
            const Vec3d offset = image_near(ball.position - other.position, {}, domain_.periodic());
            if (length_squared(offset) >= square(query.radius + other.radius) || !add_spring(other, offset)) continue;
            std::atomic_ref(active_[index]).store(1, std::memory_order_relaxed);  // Two tiles may write it at once.
        }
        const IncrementalGrid& existing = domain_.space().existing();
        existing.for_each_overlap(
            query, [&](std::uint32_t other, const Vec3d& offset) { add_spring(existing[other], offset); });
        return springs;
    }

    void relocate(std::uint64_t round) {
        for (std::uint32_t self = 0; self < balls_.size(); ++self) {
            if (active_[self] == 0 || springs_on(self, 0).overlap == 0) continue;
            Random random(seed_, Stream::fill_eviction, self, round);
            if (const auto place = domain_.draw(balls_[self].radius, random)) balls_[self].position = *place;
            slack_[self] = 0;
        }
        neighbours_.update(0);
    }

    const FillDomain& domain_;
    std::span<Sphere> balls_;
    NeighbourLists neighbours_;
    std::uint64_t seed_;
    double margin_ = 0;  ///< The gap to aim for, as a fraction of the smaller radius.
    std::vector<float> slack_ = std::vector<float>(balls_.size(), 0);
    std::vector<std::uint8_t> active_ = std::vector<std::uint8_t>(balls_.size(), 1);
};

/// The balls' indices in the order of the cells of a coarse grid, which keeps neighbours together in memory.
std::vector<std::uint32_t> order_in_space(std::span<const Sphere> balls, const Bounds& region) {
    constexpr std::uint64_t columns = 64;
    const double cells_per_length = (columns - 1) / max_norm(region.size());
    std::vector<std::uint64_t> keys(balls.size());
    for (std::uint32_t ball = 0; ball < balls.size(); ++ball) {
        const auto cell = cast<std::uint64_t>(max(balls[ball].position - region.low, {}) * cells_per_length);
        keys[ball] = ((cell.z * columns + cell.y) * columns + cell.x) << 32 | ball;
    }
    std::ranges::sort(keys);
    return {keys.begin(), keys.end()};  // The indices are the keys' low halves.
}

}  // namespace

bool separate(std::span<Sphere> balls, const FillDomain& domain, std::uint64_t seed, const Workers& workers) {
    const std::vector<std::uint32_t> order = order_in_space(balls, domain.region());
    std::vector<Sphere> sorted(balls.size());
    std::ranges::transform(order, sorted.begin(), [&](std::uint32_t ball) { return balls[ball]; });
    if (!Separator(sorted, domain, seed, workers).run()) return false;
    for (std::uint32_t self = 0; self < order.size(); ++self) balls[order[self]] = sorted[self];
    return true;
}

}  // namespace carom::engine
