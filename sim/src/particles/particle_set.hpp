#pragma once

#include "sim/src/model/environment.hpp"
#include "sim/src/particles/particles.hpp"

namespace carom::engine {

/// A world's particles as its users see them, by id. What changes them checks its input first, and throws `Error`.
class ParticleSet : public Particles {
public:
    ParticleId next_id = 0;
    Share share;
    bool has_unchecked = false;  ///< Whether any may be waiting for the check that `status::pending` asks for.

    [[nodiscard]] bool has_balls() const { return has_balls_; }
    [[nodiscard]] bool has_lifetimes() const { return has_lifetimes_; }

    /// Returns the first one's id.
    ParticleId add(std::span<const Particle> particles, const Environment& environment);
    /// The same for particles that may be born during the coming step, which must not be one in which particles
    /// collide.
    void add_unborn(std::span<const Particle> particles, const Environment& environment);
    void replace(std::size_t slot, const Particle& particle, const Environment& environment);
    /// Has the next step check the particles in these slots against the absorbers.
    void mark_unchecked(std::size_t first, std::size_t end);
    /// Finds out again whether any particle is a ball, after some have gone.
    void count_balls();

    /// Throws `Error` if there is no such particle.
    [[nodiscard]] std::size_t slot_of(ParticleId id) const;
    /// See `World::particles_in`. `blocks` may be the result of `block_bounds`, if no particle has moved since.
    [[nodiscard]] std::vector<Particle> overlapping(const Bounds& box, const Vec3d& periodic,
                                                    std::span<const Bounds> blocks = {}) const;
    /// A box around each run of slots, which makes many calls of `overlapping` quicker.
    [[nodiscard]] std::vector<Bounds> block_bounds(const Workers& workers) const;
    [[nodiscard]] std::uint64_t hash(const Workers& workers) const;

private:
    /// Gives a particle its default mass and its place in the periodic box, and notes what kind it is.
    [[nodiscard]] Particle admit(Particle particle, const Environment& environment);

    bool has_balls_ = false, has_lifetimes_ = false;
};

}  // namespace carom::engine
