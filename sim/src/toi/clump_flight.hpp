#pragma once

#include "sim/src/contact/particle_state.hpp"

// A clump on its way through a stage. It flies in pieces of time so short that each of its spheres keeps close to a
// chord. At every event it is set where its true flight has taken it, so those errors do not add up.
namespace carom::engine {

/// One sphere of a particle, relative to its centre of mass.
struct SphereChord {
    Vec3d offset{}, velocity{};
    double radius = 0;
};

/// What a clump has beside its `ParticleState`.
struct ClumpFlight {
    const ClumpShape* shape = nullptr;
    double scale = 0;
    Quatd orientation;  ///< At the state's time. In an island, it is that at the end of the stage, like its spin.
    Mat3d axes{};       ///< From a sphere's centre in the shape to its offset at the state's time.
    Mat3d axes_rate{};  ///< Likewise, to the velocity of its chord.

    [[nodiscard]] double smallest_radius() const { return shape->smallest * scale; }
    /// No sphere moves faster about the centre of mass.
    [[nodiscard]] double arm_speed(const Vec3d& spin) const { return length(spin) * shape->longest_arm * scale; }

    [[nodiscard]] SphereChord sphere(std::size_t index, double delay = 0) const {
        const auto& [centre, radius] = shape->spheres[index];
        const Vec3d velocity = axes_rate * centre;
        return {axes * centre + velocity * delay, velocity, radius * scale};
    }

    /// Sets its spheres on the chords from its orientation to another.
    void aim(const Quatd& end, double duration) {
        axes = to_matrix(orientation) * scale;
        axes_rate = (to_matrix(end) * scale - axes) * (duration > 0 ? 1 / duration : 0);
    }
};

/// For a clump whose smallest sphere has the radius `size`.
[[nodiscard]] double longest_piece(const Stage& stage, const Vec3d& velocity, const Vec3d& spin, double arm_speed,
                                   double size);

/// Sets a clump on its next piece of free flight, which takes no more than `longest`.
void start_piece(const Stage& stage, ParticleState& state, ClumpFlight& clump, double longest = infinity);

/// Hands a clump over to the next solve of the lasting contacts. Until then it keeps to one chord.
void join_island(const Stage& stage, const Ball& ball, ParticleState& state, ClumpFlight& clump);

/// Turns a clump for a `delay`, and returns where its centre of mass then is. `advance` does the rest.
[[nodiscard]] Vec3d turn_clump(const Stage& stage, ParticleState& state, ClumpFlight& clump, double delay);

/// A ball or a clump on its chord.
struct FlyingSpheres {
    const Ball& ball;
    const ParticleState& state;
    const ClumpFlight* clump;  ///< None for a ball or a point.

    [[nodiscard]] std::size_t size() const { return clump != nullptr ? clump->shape->spheres.size() : 1; }
    [[nodiscard]] SphereChord sphere(std::size_t index, double time) const {
        return clump != nullptr ? clump->sphere(index, time - state.time) : SphereChord{.radius = ball.radius};
    }
};

/// Where the chord of a particle's sphere ends.
struct SphereStop {
    Stop stop;
    std::size_t sphere = 0;
};

/// The earliest among a particle's spheres. If nothing is hit, its position is that of the centre of mass.
[[nodiscard]] SphereStop first_stop(const Stage& stage, const FlyingSpheres& particle);

struct SphereTouch {
    double time = infinity;
    std::size_t a = 0, b = 0;
};

/// When the spheres of two particles first touch while both keep to their chords. With some `depth`, it is when they
/// have run that many radii further into each other. `a` has the lower id.
[[nodiscard]] SphereTouch first_touch(const Stage& stage, const FlyingSpheres& a, const FlyingSpheres& b,
                                      double depth = 0);

}  // namespace carom::engine
