#include "app/src/timeline/history.hpp"

#include <algorithm>

namespace carom::app {
namespace {

constexpr std::size_t most_samples = 1024;
constexpr std::size_t sample_batch = 4096;  // Particles read at once, so that the copy stays in the cache.

}  // namespace

void Sample::add(std::span<const Particle> particles, const Vec3d& gravity) {
    count += particles.size();
    for (const Particle& particle : particles) {
        const double turning = 0.4 * square(particle.radius) * length_squared(particle.spin);
        kinetic += 0.5 * particle.mass * (length_squared(particle.velocity) + turning);
        potential -= particle.mass * dot(gravity, particle.position);
        momentum += particle.velocity * particle.mass;
    }
}

void History::watch(const World& world) {
    // A sample of a big world can cost as much as several of its steps.
    const std::uint64_t gap = std::max<std::uint64_t>(spacing_, std::min(world.particle_count() / 4096, 64UL));
    if (!samples_.empty() && world.steps() < samples_.back().step + gap) return;

    Sample& sample = samples_.emplace_back(Sample{.step = world.steps(), .totals = world.totals()});
    for (std::size_t first = 0; first < world.particle_count(); first += sample_batch) {
        sample.add(world.particles(first, sample_batch), world.settings().gravity);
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
        samples_.push_back({.step = frame.step, .totals = frame.totals});
        samples_.back().add(frame.particles, frame.scenery->settings.gravity);
    }
}

void History::forget_after(std::uint64_t step) {
    samples_.erase(std::ranges::upper_bound(samples_, step, {}, &Sample::step), samples_.end());
}

}  // namespace carom::app
