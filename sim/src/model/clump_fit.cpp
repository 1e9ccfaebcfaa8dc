#include "carom/sim/clump_fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <queue>

#include "carom/math/geometry.hpp"
#include "carom/parallel/float_mode.hpp"
#include "carom/sim/error.hpp"
#include "carom/sim/limits.hpp"
#include "sim/src/model/voxels.hpp"

namespace carom {
namespace {

using engine::Voxels;

/// Which voxels some spheres cover. Lengths are in voxels, from the grid's corner.
class Coverage {
public:
    explicit Coverage(const Voxels& solid) : solid_(solid) { set_penalty(1); }

    /// What a voxel outside the solid costs, where one inside is worth 1.
    void set_penalty(double penalty) {
        penalty_ = penalty;
        for (std::size_t row = 0; row < covers_.size() / width_; ++row) sum_row(row);
    }

    void add(const ClumpSphere& sphere) { change(sphere, 1); }
    void remove(const ClumpSphere& sphere) { change(sphere, -1); }

    /// The worth of the voxels that a sphere would add to those covered. It is continuous, since the voxels at the ends
    /// of each row count in part.
    [[nodiscard]] double gain(const ClumpSphere& sphere) const {
        const auto width = double(width_);
        double sum = 0;
        for_each_chord(sphere, [&](std::optional<std::size_t> row, double from, double to) {
            const double first = clamp(from, 0.0, width), last = row ? clamp(to, 0.0, width) : first;
            sum -= penalty_ * ((to - from) - (last - first));
            if (row) sum += sum_up_to(*row, last) - sum_up_to(*row, first);
        });
        return sum;
    }

    [[nodiscard]] double covered_share() const {
        std::size_t count = 0;
        for (std::size_t voxel = 0; voxel < covers_.size(); ++voxel)
            count += covers_[voxel] > 0 ? solid_.inside[voxel] : 0;
        return double(count) / double(solid_.count);
    }

private:
    /// Only the rows of the grid are visited, so a sphere may be of any size.
    void change(const ClumpSphere& sphere, int count) {
        const auto visit = [&](std::optional<std::size_t> row, double from, double to) {
            const auto voxel_at = [&](double x) { return std::size_t(clamp(std::ceil(x - 0.5), 0.0, double(width_))); };
            for (std::size_t x = voxel_at(from); x < voxel_at(to); ++x) covers_[*row * width_ + x] += count;
            sum_row(*row);
        };
        for_each_chord(sphere, visit, {{}, cast<double>(solid_.shape)});
    }

    /// Calls `visit(row, from, to)` for a sphere's chord along x in each row within some bounds. Outside the grid, the
    /// row is none.
    template <typename Visit>
    void for_each_chord(const ClumpSphere& sphere, const Visit& visit,
                        const Bounds& within = {splat(-1e9), splat(1e9)}) const {
        const auto& [centre, radius] = sphere;
        const auto row_at = [&](int axis, double offset) {
            return int(clamp(std::ceil(centre[axis] + offset - 0.5), within.low[axis], within.high[axis]));
        };
        for (int z = row_at(2, -radius), last_z = row_at(2, radius); z < last_z; ++z) {
            const double disc = max(square(radius) - square(z + 0.5 - centre.z), 0.0);
            for (int y = row_at(1, -sqrt(disc)), last_y = row_at(1, sqrt(disc)); y < last_y; ++y) {
                const double half = sqrt(max(disc - square(y + 0.5 - centre.y), 0.0));
                const bool in_grid = y >= 0 && z >= 0 && y < solid_.shape.y && z < solid_.shape.z;
                visit(in_grid ? std::optional(std::size_t(z * solid_.shape.y + y)) : std::nullopt, centre.x - half,
                      centre.x + half);
            }
        }
    }

    void sum_row(std::size_t row) {
        const std::array worth{float(-penalty_), 1.0F};
        float* sums = &sums_[row * (width_ + 1)];
        for (std::size_t x = 0, voxel = row * width_; x < width_; ++x, ++voxel)
            sums[x + 1] = sums[x] + (covers_[voxel] == 0 ? worth[solid_.inside[voxel]] : 0);
    }

    [[nodiscard]] double sum_up_to(std::size_t row, double x) const {
        const int whole = std::min(int(x), solid_.shape.x - 1);
        const float* sums = &sums_[row * (width_ + 1) + std::size_t(whole)];
        return sums[0] + (sums[1] - sums[0]) * (x - whole);
    }

    const Voxels& solid_;
    std::size_t width_ = std::size_t(solid_.shape.x);
    double penalty_ = 1;
    std::vector<std::int16_t> covers_ = std::vector<std::int16_t>(solid_.inside.size());  ///< How many spheres do.
    /// For each row, the running sums of the worth of the voxels that are not covered.
    std::vector<float> sums_ = std::vector<float>(covers_.size() / width_ * (width_ + 1));
};

/// Chooses spheres greedily, and improves each by a pattern search, to cover much of the solid and little else. In each
/// round, the penalty for covering the outside is adjusted toward that at which the two volumes are equal.
class SphereFitter {
public:
    SphereFitter(const Voxels& solid, std::size_t count) : solid_(solid), count_(count) {
        constexpr int rounds = 12, rounds_of_exchange = 8;
        find_candidates();
        double penalty = 1;
        for (int round = 0; round < rounds; ++round) {
            if (round > 0 && round <= rounds_of_exchange) drop_least_useful();
            add_greedily();
            for (ClumpSphere& sphere : spheres_) {
                coverage_.remove(sphere);
                improve(sphere);
                coverage_.add(sphere);
            }
            const double ratio = mass_properties(spheres_).volume / volume_;
            penalty *= clamp(square(ratio), 0.4, 1.5);
            coverage_.set_penalty(penalty);
        }
        if (spheres_.empty()) throw Error("the mesh is too thin for spheres to fill it");
    }

    /// In the mesh's frame, with the radii scaled to give its volume.
    [[nodiscard]] std::vector<ClumpSphere> spheres() const {
        std::vector<ClumpSphere> fitted = spheres_;
        for (auto& [centre, radius] : fitted) centre = solid_.corner + centre * solid_.pitch, radius *= solid_.pitch;
        // Where spheres overlap, the volume grows more slowly than the cube of the radii, so this never overshoots.
        for (int pass = 0; pass < 8; ++pass) {
            const double scale = portable::cbrt(solid_.volume / mass_properties(fitted).volume);
            for (ClumpSphere& sphere : fitted) sphere.radius *= scale;
            if (abs(scale - 1) < 1e-5) break;
        }
        std::ranges::stable_sort(fitted, std::greater{}, &ClumpSphere::radius);
        return fitted;
    }

private:
    /// For each of a series of radii, the solid is cut into blocks half a radius wide, and each offers a sphere at its
    /// centroid.
    void find_candidates() {
        for (double radius = smallest_; radius < 1.1 * whole_radius_;) {
            const int width = std::max(int(std::lround(radius / 2)), 2);
            const Vec3<int> blocks = solid_.shape / width + splat(1);
            std::vector<std::pair<Vec3d, int>> sums(std::size_t(blocks.x * blocks.y * blocks.z));
            for (int voxel = 0; std::size_t(voxel) < solid_.inside.size(); ++voxel) {
                if (solid_.inside[std::size_t(voxel)] == 0) continue;
                const int row = voxel / solid_.shape.x;
                const Vec3<int> cell{voxel % solid_.shape.x, row % solid_.shape.y, row / solid_.shape.y};
                const Vec3<int> block = cell / width;
                const int index = (block.z * blocks.y + block.y) * blocks.x + block.x;
                auto& [sum, count] = sums[std::size_t(index)];
                sum += cast<double>(cell), ++count;
            }
            for (const auto& [sum, count] : sums) {
                if (count > 0) candidates_.push_back({sum / count + splat(0.5), radius});
            }
            radius *= 1.3;
        }
    }

    /// A candidate's gain mostly falls as spheres are added, so only the best is looked at again: the lazy greedy
    /// method.
    void add_greedily() {
        if (spheres_.size() == count_) return;
        const double least_gain = 0.004 * double(solid_.count) / double(count_);
        std::priority_queue<std::pair<double, std::size_t>> queue;
        const auto offer = [&](double gain, std::size_t candidate) {
            if (gain > least_gain) queue.emplace(gain, candidate);
        };
        for (std::size_t index = 0; index < candidates_.size(); ++index)
            offer(coverage_.gain(candidates_[index]), index);

        while (spheres_.size() < count_ && !queue.empty()) {
            const std::size_t best = queue.top().second;
            queue.pop();
            const double gain = coverage_.gain(candidates_[best]);
            if (gain <= least_gain || (!queue.empty() && gain < queue.top().first)) {
                offer(gain, best);
                continue;
            }
            improve(spheres_.emplace_back(candidates_[best]));
            coverage_.add(spheres_.back());
        }
    }

    /// Frees a tenth of the spheres to be placed elsewhere.
    void drop_least_useful() {
        std::vector<std::pair<double, std::size_t>> gains;
        for (const ClumpSphere& sphere : spheres_) {
            coverage_.remove(sphere);
            gains.emplace_back(coverage_.gain(sphere), gains.size());
            coverage_.add(sphere);
        }
        std::ranges::sort(gains);
        for (const auto& [gain, index] : std::span(gains).first((gains.size() + 8) / 10)) {
            coverage_.remove(spheres_[index]);
            spheres_[index].radius = 0;
        }
        std::erase_if(spheres_, [](const ClumpSphere& sphere) { return sphere.radius == 0; });
    }

    /// Moves and resizes a sphere that is not in the coverage, by ever smaller steps, while its gain rises.
    void improve(ClumpSphere& sphere) const {
        constexpr int most_passes = 24;
        constexpr double finest_step = 0.08;
        double best = coverage_.gain(sphere), step = sphere.radius / 8;
        const auto take_if_better = [&](const ClumpSphere& other) {
            const double gain = other.radius >= smallest_ ? coverage_.gain(other) : best;
            if (gain <= best) return false;
            best = gain, sphere = other;
            return true;
        };
        for (int pass = 0; pass < most_passes && step > finest_step; ++pass) {
            const double before = best;
            for (int axis = 0; axis < 4; ++axis) {
                for (const double change : {step, -step}) {
                    ClumpSphere other = sphere;
                    (axis < 3 ? other.centre[axis] : other.radius) += change;
                    if (take_if_better(other)) break;
                }
            }
            if (best == before) step /= 2;
        }
    }

    const Voxels& solid_;
    std::size_t count_;
    double volume_ = double(solid_.count);
    double whole_radius_ = portable::cbrt(solid_.volume / ball_volume(1.0)) / solid_.pitch;
    double smallest_ = whole_radius_ * max(0.6 / portable::cbrt(double(count_)), 0.1);
    Coverage coverage_{solid_};
    std::vector<ClumpSphere> candidates_, spheres_;
};

}  // namespace

std::vector<ClumpSphere> fit_spheres(const Mesh& mesh, std::size_t count) {
    const DefaultFloatMode float_mode;
    if (count == 0 || count > limits::clump_spheres)
        throw Error(fmt::format("the count of spheres must be from 1 to {}, not {}", limits::clump_spheres, count));
    const Voxels solid = engine::voxelise(mesh, std::clamp<std::size_t>(500 * count, 40'000, 250'000));
    return SphereFitter(solid, count).spheres();
}

ClumpFit measure_fit(const Mesh& mesh, std::span<const ClumpSphere> spheres) {
    const DefaultFloatMode float_mode;
    const Voxels solid = engine::voxelise(mesh, 400'000);
    if (spheres.empty()) return {};
    Coverage coverage(solid);
    for (const auto& [centre, radius] : spheres)
        coverage.add({(centre - solid.corner) / solid.pitch, radius / solid.pitch});
    const double covered = coverage.covered_share();
    return {covered, max(1 - covered * solid.volume / mass_properties(spheres).volume, 0.0)};
}

}  // namespace carom
