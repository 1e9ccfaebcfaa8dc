#include "app/src/timeline/history.hpp"

#include <algorithm>

#include "carom/run/clump_geometry.hpp"
#include "carom/sim/hierarchy.hpp"

namespace carom::app {
namespace {

constexpr std::size_t most_samples = 1024;

}  // namespace

void Sample::add(std::span<const Particle> particles, const Vec3d& gravity, std::span<const Clump> clumps) {
    ClumpGeometry geometry(clumps);
    count += particles.size();
    for (const Particle& particle : particles) {
        kinetic += 0.5 * particle.mass * length_squared(particle.velocity) + geometry.spin_energy(particle);
        potential -= particle.mass * dot(gravity, particle.position);
        momentum += particle.velocity * particle.mass;
    }
}

void Sample::add(const Joint& joint, const JointState& state, const Vec3d& position, const Vec3d& gravity) {
    kinetic += 0.5 * (joint.kind == Joint::Kind::hinge ? joint.inertia : joint.mass) * square(state.speed);
    potential += 0.5 * joint.stiffness * square(state.travel) - joint.mass * dot(gravity, position);
    if (!joint.motor_speed) potential -= joint.force * state.travel;
}

void History::watch(const World& world) {
    // A sample of a big world can cost as much as several of its steps.
    const std::uint64_t gap = std::max<std::uint64_t>(spacing_, std::min(world.particle_count() / 4096, 64UL));
    if (!samples_.empty() && world.steps() < samples_.back().step + gap) return;

    const Survey all = world.survey();
    Sample& sample = samples_.emplace_back(Sample{world.steps(), world.totals(), world.particle_count(),
                                                  all.kinetic_energy, all.potential_energy, all.momentum});
    for (const JointState& state : world.joints()) {
        sample.add(*world.colliders()[state.collider].joint, state, world.pose(state.collider).position,
                   world.settings().gravity);
    }

    if (samples_.size() <= most_samples) return;
    for (std::size_t index = 1; 2 * index < samples_.size(); ++index) samples_[index] = samples_[2 * index];
    samples_.resize((samples_.size() + 1) / 2);
    spacing_ = (samples_.back().step - samples_.front().step) / (samples_.size() - 1);
}

std::vector<std::uint64_t> steps_to_sample(const Recording& recording, std::span<const std::uint64_t> stored,
                                           std::size_t most) {
    const std::size_t particles = recording.frame(stored[stored.size() / 2]).particles.size();
    std::vector<std::uint64_t> steps(std::min(stored.size(), std::clamp(8'000'000 / (particles + 1), 8UL, most)));
    for (std::size_t index = 0; index < steps.size(); ++index)
        steps[index] = stored[index * (stored.size() - 1) / std::max(steps.size() - 1, 1UL)];
    return steps;
}

void History::read(const Recording& recording) {
    for (const std::uint64_t step : steps_to_sample(recording, recording.frame_steps(), most_samples / 2)) {
        const StoredFrame frame = recording.frame(step);
        const WorldSettings& settings = frame.scenery->settings;
        Sample& sample = samples_.emplace_back(Sample{.step = frame.step, .totals = frame.totals});
        sample.add(frame.particles, settings.gravity, settings.clumps);
        if (frame.joints.empty()) continue;

        Hierarchy hierarchy(frame.scenery->colliders);
        hierarchy.place_joints(frame.joints);
        for (const JointState& state : frame.joints) {
            const Vec3d position = hierarchy.pose(state.collider, double(step) * settings.dt).position;
            sample.add(*frame.scenery->colliders[state.collider].joint, state, position, settings.gravity);
        }
    }
}

void History::forget_after(std::uint64_t step) {
    samples_.erase(std::ranges::upper_bound(samples_, step, {}, &Sample::step), samples_.end());
}

}  // namespace carom::app
