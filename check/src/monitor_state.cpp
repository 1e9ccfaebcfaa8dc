#include <fmt/core.h>

#include "carom/check/monitors.hpp"
#include "carom/check/wording.hpp"
#include "carom/run/clump_geometry.hpp"

namespace carom {
namespace {

/// Sums over the particles that an expectation selects.
struct ParticleSums {
    std::uint64_t count = 0, outside = 0;
    double mass = 0, kinetic_energy = 0;
    double top_speed = 0;  ///< A bound on the speed of the surface of the fastest.
    Vec3d mass_times_position{}, momentum{}, mass_times_spin{};
    std::optional<Particle> fastest{}, first_outside{};

    void include(const Particle& particle, ClumpGeometry& geometry) {
        ++count;
        mass += particle.mass;
        mass_times_position += particle.position * particle.mass;
        momentum += particle.velocity * particle.mass;
        mass_times_spin += particle.spin * particle.mass;
        kinetic_energy += particle.mass * length_squared(particle.velocity) / 2 + geometry.spin_energy(particle);
        const double speed = length(particle.velocity) + length(particle.spin) * geometry.bounding_radius(particle);
        if (!fastest || speed > top_speed) fastest = particle, top_speed = speed;
    }
};

ParticleSums sum_particles(const Run& run, const Participant& selected, const ExpectedState& expected) {
    constexpr std::size_t chunk = std::size_t{1} << 16;
    ParticleSums sums;
    ClumpGeometry geometry(run.world().settings().clumps);
    for (std::size_t first = 0; first < run.world().particle_count(); first += chunk) {
        for (const Particle& particle : run.world().particles(first, chunk)) {
            if (!selected.is_particle(particle.id, run.named_sets())) continue;
            if (expected.inside && !expected.inside->contains(particle.position)) {
                if (expected.count) continue;
                if (sums.outside++ == 0) sums.first_outside = particle;
            }
            sums.include(particle, geometry);
        }
    }
    return sums;
}

void check_means(const ParticleSums& sums, const ExpectedState& expected, Mismatches& mismatches) {
    mismatches.check("position", expected.position, sums.mass_times_position / sums.mass, "m");
    mismatches.check("velocity", expected.velocity, sums.momentum / sums.mass, "m/s");
    mismatches.check("spin", expected.spin, sums.mass_times_spin / sums.mass, "rad/s");
    const double speed = sums.top_speed;
    if (expected.at_rest && *expected.at_rest != (speed <= expected.rest_tolerance)) {
        mismatches.add(fmt::format("expected {} {} m/s, but the fastest, particle {}, moves at {:.3g} m/s",
                                   *expected.at_rest ? "rest, within" : "motion, above", expected.rest_tolerance,
                                   sums.fastest->id, speed));
    }
}

}  // namespace

StateMonitor::StateMonitor(const Participant& particles, const ExpectedState& expected, const Run& run)
    : particles_(particles), expected_(&expected) {
    if (expected.at < infinity) step_ = steps_in(expected.at, run.world().settings().dt);
}

void StateMonitor::observe(const Run& run) {
    if (due_step() != run.world().steps()) return;
    failure_ = judge(run);
    judged_ = true;
}

std::optional<Failure> StateMonitor::verdict(const Run& run) const {
    if (judged_) return failure_;
    if (!step_) return judge(run);
    const double end = run.world().time();
    return Failure{
        .message = fmt::format("expected a state at {} s, but the run stopped at {:.9g} s", expected_->at, end),
        .time = end};
}

std::optional<Failure> StateMonitor::judge(const Run& run) const {
    const ExpectedState& expected = *expected_;
    const ParticleSums sums = sum_particles(run, particles_, expected);
    const std::string where = expected.inside ? fmt::format(" inside {} to {}", words_for(expected.inside->low),
                                                            words_for(expected.inside->high))
                                              : "";

    Mismatches mismatches;
    mismatches.check("a count of", expected.count, double(sums.count),
                     std::string_view(where).substr(where.empty() ? 0 : 1));
    if (sums.first_outside) {
        mismatches.add(fmt::format("expected all{}, found {} outside; particle {} is at {}", where, sums.outside,
                                   sums.first_outside->id, words_for(sums.first_outside->position)));
    }
    if (sums.count > 0) {
        check_means(sums, expected, mismatches);
    } else if (!expected.count || expected.position || expected.velocity || expected.spin || expected.at_rest) {
        mismatches.add("expected a particle, found none");
    }
    const double potential_energy = -dot(run.world().settings().gravity, sums.mass_times_position);
    mismatches.check("energy", expected.energy, sums.kinetic_energy + potential_energy, "J");
    mismatches.check("kinetic energy", expected.kinetic_energy, sums.kinetic_energy, "J");
    if (mismatches.empty()) return std::nullopt;

    const std::string who = particles_ == Participant{} ? "the particles" : words_for(particles_, run.scene());
    Failure failure{.message = fmt::format("{} at {:.9g} s: {}", who, run.world().time(), mismatches.text()),
                    .time = run.world().time()};
    if (const auto& offender = sums.first_outside ? sums.first_outside : sums.fastest) failure.particle = offender->id;
    return failure;
}

}  // namespace carom
