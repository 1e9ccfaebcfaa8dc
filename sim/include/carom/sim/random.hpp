#pragma once

#define R123_USE_SSE 0  // Philox needs no intrinsics, and their header is slow to compile.
#include <Random123/philox.h>

#include <cstdint>

#include "carom/math/bounds.hpp"
#include "carom/math/trig.hpp"

namespace carom {

/// Each use of random numbers has a stream of its own, so that one cannot disturb another.
enum class Stream : std::uint8_t {
    diffuse,
    parting,
    fill_probe,
    fill_size,
    fill_place,
    fill_eviction,
    launch,
    emitter_size,
    emitter_place,
    sticking
};

/// Counter-based random numbers (Philox: Salmon et al., 2011). They depend only on a seed, a stream, a key such as a
/// particle's id, and a counter for the occasion. No state is shared, so any order of work gives the same numbers.
class Random {
public:
    /// Good for 2^25 numbers.
    constexpr Random(std::uint64_t seed, Stream stream, std::uint32_t key, std::uint64_t counter)
        : seed_{{std::uint32_t(seed), std::uint32_t(seed >> 32)}},
          counter_{{std::uint32_t(stream) << 24, key, std::uint32_t(counter), std::uint32_t(counter >> 32)}} {}

    /// Uniform in [0, 1).
    [[nodiscard]] CAROM_HOST_DEVICE double uniform() {
        spare_ = !spare_;
        if (!spare_) return to_unit(block_.v[2], block_.v[3]);
        block_ = philox4x32(counter_, seed_);
        ++counter_.v[0];
        return to_unit(block_.v[0], block_.v[1]);
    }

    [[nodiscard]] CAROM_HOST_DEVICE Vec3d in_box(const Bounds& box) {
        const Vec3d size = box.size();
        return box.low + Vec3d{size.x * uniform(), size.y * uniform(), size.z * uniform()};
    }

    /// Uniform over the unit disc at right angles to the unit vector `normal`.
    [[nodiscard]] CAROM_HOST_DEVICE Vec3d in_disc(const Vec3d& normal) {
        const Vec3d flat = in_disc();
        const Vec3d side = perpendicular(normal);
        return side * flat.x + cross(normal, side) * flat.y;
    }

    /// Uniform over all unit vectors (Marsaglia, 1972).
    [[nodiscard]] CAROM_HOST_DEVICE Vec3d direction() {
        const Vec3d flat = in_disc();
        const double squared = length_squared(flat);
        return flat * (2 * sqrt(1 - squared)) + Vec3d{0, 0, 1 - 2 * squared};
    }

    /// Uniform over the unit vectors whose dot product with the unit vector `axis` is at least `cosine`.
    [[nodiscard]] CAROM_HOST_DEVICE Vec3d cone_direction(const Vec3d& axis, double cosine) {
        const Vec3d flat = in_disc(axis);
        const double drop = length_squared(flat) * (1 - cosine);
        return flat * sqrt(max((1 - cosine) * (2 - drop), 0.0)) + axis * (1 - drop);
    }

    /// By the cosine law about the unit vector `normal`: a point of the disc, lifted to the hemisphere above it.
    [[nodiscard]] CAROM_HOST_DEVICE Vec3d cosine_direction(const Vec3d& normal) {
        const Vec3d flat = in_disc(normal);
        return flat + normal * sqrt(max(1 - length_squared(flat), 0.0));
    }

    /// The speed of a molecule that leaves a wall, over `thermal_speed`. The flux weights Maxwell's distribution by the
    /// speed, so the density goes as v^3 exp(-v^2 / 2), and v^2 / 2 is the sum of two exponential variates.
    [[nodiscard]] CAROM_HOST_DEVICE double effusion_speed() {
        const double first = 1 - uniform();
        return sqrt(-2 * portable::log(first * (1 - uniform())));
    }
    static constexpr double fastest_effusion = 12.2;

private:
    [[nodiscard]] static constexpr double to_unit(std::uint32_t high, std::uint32_t low) {
        return double((std::uint64_t{high} << 32 | low) >> 11) * 0x1p-53;
    }

    /// Uniform over the unit disc in the xy plane. Rejection sampling needs no trigonometry.
    [[nodiscard]] CAROM_HOST_DEVICE Vec3d in_disc() {
        while (true) {
            const Vec3d point{2 * uniform() - 1, 2 * uniform() - 1, 0};
            if (length_squared(point) < 1) return point;
        }
    }

    philox4x32_key_t seed_;
    philox4x32_ctr_t counter_;
    philox4x32_ctr_t block_{};
    bool spare_ = false;  ///< Whether the second half of `block_` is unused.
};

}  // namespace carom
