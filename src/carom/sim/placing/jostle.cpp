#include "carom/sim/placing/jostle.hpp"

#include <algorithm>

#include "carom/math/matrix.hpp"

namespace carom::placing {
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
class Jostler {
public:
    Jostler(std::span<const Crowd::Ball> balls, std::span<const std::uint32_t> order, const Site& site,
            std::uint64_t seed)
        : site_(site), crowd_(site.make_crowd()), seed_(seed), slack_(balls.size(), 0), unsettled_(balls.size(), 1) {
        crowd_.reserve(balls.size());
        for (const std::uint32_t ball : order) crowd_.add(balls[ball]);
    }

    [[nodiscard]] const Crowd& crowd() const { return crowd_; }

    /// When progress stalls, the margin may be what jams, so it shrinks. If that fails and only a few are stuck, they
    /// are in pockets too small for them, and move out.
    [[nodiscard]] bool run() {
        constexpr std::uint64_t most_evictions = 16;
        for (std::uint64_t evictions = 0; evictions < most_evictions; ++evictions) {
            for (const double margin : {0.04, 0.02, 0.01, 0.005}) {
                margin_ = margin;
                if (relax()) return true;
            }
            if (std::size_t(std::ranges::count(unsettled_, 1)) > crowd_.size() / 10 + 8) break;
            evict(evictions);
        }
        return false;
    }

private:
    /// Returns whether the overlaps ended before they stopped shrinking.
    bool relax() {
        // Overshooting spreads pressure faster, but can set a ball rattling for ever, so each round ends without.
        constexpr int bold_sweeps = 12, sweeps = 16;
        const double least_gain = clamp(crowd_.size() / 50'000.0, 0.01, 0.2);  // With few balls, patience is cheap.
        for (double before = infinity;;) {
            double overlap = 0;
            for (int count = 0; count < sweeps; ++count) {
                overlap = sweep(0.8 * margin_, count < bold_sweeps ? 1.8 : 1);
                if (overlap == 0 && sweep(0, 1) == 0) return true;  // The second sweep moved nothing.
            }
            if (overlap >= (1 - least_gain) * before) return false;
            before = overlap;
        }
    }

    /// Nudges each ball that is nearer to another than `least_gap` radii. Returns the overlaps that it found.
    double sweep(double least_gap, double boldness) {
        double overlap = 0;
        for (std::uint32_t member = 0; member < crowd_.size(); ++member) {
            if (unsettled_[member] == 0) continue;
            const Squeeze squeeze = feel(member, least_gap);
            unsettled_[member] = squeeze.cramped ? 1 : 0;
            if (!squeeze.cramped) continue;

            const Vec3d step = squeeze.step() * (squeeze.contacts >= 3 ? boldness : 1);
            crowd_.move(member, site_.slide(crowd_[member], step, slack_[member]));
            overlap += squeeze.overlap;
        }
        return overlap;
    }

    /// Also unsettles the neighbours that are too near.
    Squeeze feel(std::uint32_t member, double least_gap) {
        const Crowd::Ball& ball = crowd_[member];
        Squeeze squeeze;
        const auto touch = [&](const Crowd::Ball& other, const Vec3d& offset) {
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

        const Crowd::Ball probe{ball.position, ball.radius * (1 + margin_)};
        crowd_.for_each_overlap(probe, [&](std::uint32_t other, const Vec3d& offset) {
            if (other != member && touch(crowd_[other], offset)) unsettled_[other] = 1;
        });
        const Crowd& residents = site_.room().residents();
        residents.for_each_overlap(probe,
                                   [&](std::uint32_t other, const Vec3d& offset) { touch(residents[other], offset); });
        return squeeze;
    }

    void evict(std::uint64_t round) {
        for (std::uint32_t member = 0; member < crowd_.size(); ++member) {
            if (unsettled_[member] == 0 || feel(member, 0).overlap == 0) continue;
            Random random(seed_, Stream::fill_eviction, member, round);
            if (const auto place = site_.draw(crowd_[member].radius, random)) crowd_.move(member, *place);
            slack_[member] = 0;
        }
    }

    const Site& site_;
    Crowd crowd_;
    std::uint64_t seed_;
    double margin_ = 0;  ///< The gap to aim for, as a share of the smaller radius.
    std::vector<float> slack_;
    std::vector<std::uint8_t> unsettled_;
};

/// The balls' indices, column by column, which keeps neighbours together in memory.
std::vector<std::uint32_t> order_in_space(std::span<const Crowd::Ball> balls, const Bounds& region) {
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

bool jostle(std::span<Crowd::Ball> balls, const Site& site, std::uint64_t seed) {
    const std::vector<std::uint32_t> order = order_in_space(balls, site.region());
    Jostler jostler(balls, order, site, seed);
    if (!jostler.run()) return false;
    for (std::uint32_t member = 0; member < order.size(); ++member) balls[order[member]] = jostler.crowd()[member];
    return true;
}

}  // namespace carom::placing
