// Places the clumps of a fill.
#include <algorithm>
#include <numeric>

#include "carom/sim/limits.hpp"
#include "sim/src/spawn/fill_domain.hpp"

namespace carom::engine {
namespace {

/// The contacts of one clump, as springs of unit stiffness.
struct ClumpSprings {
    struct Spring {
        Vec3d normal, lever;  ///< The force and the torque for each unit of compression.
        double compression = 0;
    };

    std::vector<Spring> springs;
    double overlap = 0;     ///< The sum of the true overlaps, in radii.
    bool too_near = false;  ///< Whether some gap is so narrow that the clump must move.

    /// The shift and the turn, along the way that the clump would start to move, that relax the springs most.
    [[nodiscard]] std::pair<Vec3d, Vec3d> move(const Grain& clump) const {
        Vec3d force{}, torque{};
        for (const auto& [normal, lever, compression] : springs) {
            force += normal * compression;
            torque += lever * compression;
        }
        const Vec3d own_torque = rotate(conjugate(clump.orientation), torque);
        const Vec3d turn =
            rotate(clump.orientation, clump.shape->inverse_inertia * own_torque) / square(clump.ball.radius);
        double resistance = 0;
        for (const Spring& spring : springs) resistance += square(dot(spring.normal, force) + dot(spring.lever, turn));
        const double step = resistance > 0 ? min((length_squared(force) + dot(torque, turn)) / resistance, 1.0) : 0;
        return {force * step, turn * step};
    }
};

/// Places clumps one at a time, the largest first, each in the first free one of some random poses. One that finds none
/// takes the pose in which it overlaps least. Gauss-Seidel relaxation then pushes and turns the clumps apart.
class ClumpPacker {
public:
    ClumpPacker(const SpawnContext& context, const Fill& request, const SizeDistribution& sizes)
        : shape_(*shape_of(request.particle, context.particles)),
          domain_(context, request, sizes.largest() * shape_.extent),
          seed_(context.environment.settings.seed),
          first_id_(context.particles.next_id),
          count_(std::uint32_t(request.count)) {
        const double packing = estimate_packing(domain_, count_, sizes.mean_volume(), seed_, first_id_);
        draw_sizes(sizes);
        active_.assign(count_, 0);
        for (std::uint32_t self = 0; self < count_; ++self) {
            active_[self] = place(self, 0) ? 0 : 1;
            if (domain_.space().exclusive()) clumps_[self].add_to(spheres_);
        }
        if (!separate()) refuse_fill(count_, fmt::format("they jam at a packing of {:.2f}", packing));
    }

    /// In the order of their ids.
    [[nodiscard]] std::vector<Grain> clumps() const {
        std::vector<Grain> by_id(count_);
        for (std::uint32_t self = 0; self < count_; ++self) {
            Grain& clump = by_id[ids_[self] - first_id_] = clumps_[self];
            clump.ball.position = domain_.space().wrapped(clump.ball.position);
        }
        return by_id;
    }

private:
    void draw_sizes(const SizeDistribution& sizes) {
        const auto radius = [&](ParticleId id) {
            return sizes.radius(Random(seed_, Stream::fill_size, id, 0).uniform());
        };
        ids_.resize(count_);
        std::iota(ids_.begin(), ids_.end(), first_id_);
        if (sizes.smallest() < sizes.largest()) std::ranges::stable_sort(ids_, std::greater{}, radius);
        clumps_.reserve(count_);
        for (const ParticleId id : ids_) clumps_.push_back({{{}, radius(id)}, &shape_});
    }

    /// Calls `visit(owner, other, offset)` for each sphere of another clump that `query` overlaps.
    template <typename Visit>
    void for_each_neighbour(std::uint32_t self, const Sphere& query, const Visit& visit) const {
        spheres_.for_each_overlap(query, [&](std::uint32_t index, const Vec3d& offset) {
            if (const auto owner = index / spheres_each_; owner != self) visit(owner, spheres_[index], offset);
        });
    }

    /// The sum of the squared depths of a clump's overlaps. It stops counting at `most`.
    [[nodiscard]] double overlap_of(std::uint32_t self, const Grain& clump, double most) const {
        double sum = 0;
        static_cast<void>(clump.all_spheres([&](const Sphere& sphere) {
            for_each_neighbour(self, sphere, [&](std::uint32_t /*owner*/, const Sphere& other, const Vec3d& offset) {
                sum += square(sphere.radius + other.radius - length(offset));
            });
            return sum < most;
        }));
        return sum;
    }

    /// Gives a clump a new pose, and returns whether that is free.
    bool place(std::uint32_t self, std::uint64_t round) {
        constexpr int attempts = 48;
        Random random(seed_, Stream::fill_place, ids_[self], round);
        double least = infinity;
        for (int attempt = 0; attempt < attempts && least > 0; ++attempt) {
            const std::optional<Grain> drawn = domain_.draw(clumps_[self], random);
            if (!drawn) refuse_fill(count_, no_gap_for_fill);
            const double overlap = overlap_of(self, *drawn, least);
            if (overlap >= least) continue;
            least = overlap;
            clumps_[self] = *drawn;
        }
        return least == 0;
    }

    void update_spheres(std::uint32_t self) {
        std::uint32_t index = self * spheres_each_;
        clumps_[self].for_each_sphere([&](const Sphere& sphere) { spheres_.move(index++, sphere.position); });
    }

    /// When progress stalls, the margin itself may cause the jam, so it is reduced. If that fails and few clumps still
    /// overlap, they are hooked into each other or in pockets too small for them, and are given new poses.
    [[nodiscard]] bool separate() {
        if (std::ranges::count(active_, 1) == 0) return true;
        constexpr std::uint64_t most_relocations = 16;
        for (std::uint64_t round = 1; round <= most_relocations; ++round) {
            for (const double margin : {0.04, 0.02, 0.01, 0.005}) {
                margin_ = margin;
                if (relax()) return true;
            }
            if (std::size_t(std::ranges::count(active_, 1)) > count_ / 4 + 8) break;
            for (std::uint32_t self = 0; self < count_; ++self) {
                if (active_[self] == 0 || find_springs(self, 0, true).overlap == 0) continue;
                place(self, round);
                update_spheres(self);
            }
        }
        return false;
    }

    /// Returns whether the overlaps ended before they stopped shrinking.
    bool relax() {
        // Over-relaxation spreads pressure faster, but can keep a clump oscillating, so each round ends without it.
        constexpr int over_relaxed_iterations = 12, iterations = 16;
        const double least_gain = clamp(count_ / 50'000.0, 0.02, 0.2);  // Few clumps can afford more rounds.
        for (double before = infinity;;) {
            double overlap = 0;
            for (int count = 0; count < iterations; ++count) {
                overlap = iterate(0.8 * margin_, count < over_relaxed_iterations ? 1.8 : 1);
                // A clump that has moved is still active, so a pass that moves none has checked them all.
                if (overlap == 0 && iterate(0, 1) == 0) return true;
            }
            if (overlap >= (1 - least_gain) * before) return false;
            before = overlap;
        }
    }

    /// Moves each active clump that is nearer to anything than `least_gap` radii. Returns the sum of the overlaps.
    double iterate(double least_gap, double relaxation) {
        double overlap = 0;
        for (std::uint32_t self = 0; self < count_; ++self) {
            if (active_[self] == 0) continue;
            Grain& clump = clumps_[self];
            const double longest_move = clump.ball.radius / 2;
            const bool near_wall =
                domain_.nearest_wall(clump.ball.position, clump.bounding_sphere().radius + longest_move).has_value();
            const ClumpSprings& springs = find_springs(self, least_gap, near_wall);
            active_[self] = springs.too_near ? 1 : 0;
            if (!springs.too_near) continue;
            overlap += springs.overlap;

            // A sphere may sink into a wall by half its radius. It moves by less than a radius, so it cannot cross one.
            const double most = near_wall ? min(longest_move, 0.4 * shape_.smallest * clump.ball.radius) : longest_move;
            const auto [shift, turn] = springs.move(clump);
            const double travel = length(shift) + length(turn) * shape_.longest_arm * clump.ball.radius;
            if (travel == 0) continue;
            const double step = min(springs.springs.size() >= 3 ? relaxation : 1, most / travel);
            Grain moved = clump;
            moved.ball.position += shift * step;
            moved.orientation = normalized(from_rotation_vector(turn * step) * clump.orientation);
            moved.ball.position = domain_.keep_in(domain_.centres(moved), moved.ball.position);
            if (near_wall && !domain_.space().clear_of_colliders(moved, 0.5)) continue;
            if (near_wall && !domain_.enclosed(moved, 0.5)) continue;
            clump = moved;
            update_spheres(self);
        }
        return overlap;
    }

    /// Also makes the neighbours that are too near active.
    const ClumpSprings& find_springs(std::uint32_t self, double least_gap, bool near_wall) {
        const Grain& clump = clumps_[self];
        springs_.springs.clear();
        springs_.overlap = 0;
        springs_.too_near = false;
        clump.for_each_sphere([&](const Sphere& sphere) {
            const auto add_spring = [&](const Vec3d& normal, double gap, double unit) {
                if (gap >= margin_ * unit) return false;
                const Vec3d lever = cross(sphere.position - clump.ball.position, normal);
                springs_.springs.push_back({normal, lever, margin_ * unit - gap});
                springs_.overlap += max(-gap, 0.0) / unit;
                springs_.too_near = springs_.too_near || gap < least_gap * unit;
                return gap < least_gap * unit;
            };
            const auto add_neighbour = [&](const Sphere& other, const Vec3d& offset) {
                const double distance = length(offset);
                return add_spring(
                    distance > 0 ? offset / distance : Random(seed_, Stream::parting, self, 0).direction(),
                    distance - (sphere.radius + other.radius),
                    other.radius > 0 ? min(sphere.radius, other.radius) : sphere.radius);
            };

            const Sphere query{sphere.position, sphere.radius * (1 + margin_)};
            for_each_neighbour(self, query, [&](std::uint32_t owner, const Sphere& other, const Vec3d& offset) {
                if (add_neighbour(other, offset)) active_[owner] = 1;
            });
            const IncrementalGrid& existing = domain_.space().existing();
            existing.for_each_overlap(
                query, [&](std::uint32_t other, const Vec3d& offset) { add_neighbour(existing[other], offset); });
            if (const auto wall = near_wall ? domain_.nearest_wall(query.position, query.radius) : std::nullopt)
                add_spring(wall->normal, wall->distance - sphere.radius, sphere.radius);
            domain_.for_each_face(clump, sphere, [&](const Vec3d& normal, double gap) {
                add_spring(normal, max(gap, 0.0), sphere.radius);
            });
        });
        return springs_;
    }

    const ClumpShape& shape_;
    std::uint32_t spheres_each_ = std::uint32_t(shape_.spheres.size());
    FillDomain domain_;
    std::uint64_t seed_;
    ParticleId first_id_;
    std::uint32_t count_;
    std::vector<Grain> clumps_;  ///< The largest first.
    std::vector<ParticleId> ids_;
    std::vector<std::uint8_t> active_;
    IncrementalGrid spheres_ = domain_.make_grid(1 / shape_.extent);  ///< Those of each clump in turn.
    double margin_ = 0;  ///< The gap to aim for, as a fraction of the smaller radius.
    ClumpSprings springs_;
};

}  // namespace

std::vector<Grain> place_clumps(const SpawnContext& context, const Fill& request) {
    const ClumpShape& shape = *shape_of(request.particle, context.particles);
    if (request.count * shape.spheres.size() > limits::particles)
        refuse_fill(request.count, fmt::format("they would have over {} spheres", limits::particles));
    const SizeDistribution given(request.sizes), own(RadiusRange{shape.own_radius, shape.own_radius});
    return ClumpPacker(context, request, given.largest() > 0 ? given : own).clumps();
}

}  // namespace carom::engine
