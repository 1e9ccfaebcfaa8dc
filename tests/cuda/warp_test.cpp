// The emulator's warps have one thread each. Here one has 32, so that the threads' dealings with each other are
// tested where there is no GPU.
#include <gtest/gtest.h>

#include <barrier>
#include <thread>

#include "carom/sim/random.hpp"
#include "carom/sim/world.hpp"
#include "sim/src/ballistic/cuda/back_end.hpp"
#include "sim/src/ballistic/cuda/executor.hpp"
#include "sim/src/ballistic/cuda/kernel.hpp"

namespace carom::engine::cuda {
namespace {

/// Its ballot also orders memory, which a GPU's need not, so this cannot show that a `sync` beside one is missing.
struct HostWarp {
    static constexpr unsigned size = 32;

    struct Count {
        std::atomic<std::uint32_t>& votes;
        std::atomic<std::uint32_t>& result;

        void operator()() const noexcept { result = votes.exchange(0); }
    };

    struct Poll {
        std::atomic<std::uint32_t> votes, result;
        std::barrier<Count> all{size, {votes, result}};
    };

    unsigned lane;
    Poll& poll;

    void sync() const { poll.all.arrive_and_wait(); }
    [[nodiscard]] std::uint32_t sum(std::uint32_t value) const {
        poll.votes += value;
        sync();
        return poll.result;
    }
    [[nodiscard]] std::uint32_t ballot(bool condition) const { return sum(condition ? 1U << lane : 0); }
};

class OneWarp final : public Emulator {
    void launch(const BallisticJob& job, const Workers& /*workers*/) override {
        HostWarp::Poll poll;
        WarpQueue<HostWarp> queue;
        std::vector<CandidateTriangle> candidates(WarpQueue<HostWarp>::most_candidates);
        std::array<std::jthread, HostWarp::size> threads;
        for (unsigned lane = 0; lane < HostWarp::size; ++lane)
            threads[lane] = std::jthread([&, lane] {
                run_warp(job, HostWarp{lane, poll}, queue, candidates.data(), lane);
            });
    }
};

/// Points and balls in a can. The first is outside, and meets all of a fine mesh at once, which overfills the list of
/// candidate triangles.
std::vector<Particle> points_and_balls() {
    std::vector<Particle> particles;
    for (ParticleId id = 0; id < 90; ++id) {
        Random random(7, Stream::launch, id, 0);
        const bool ball = id % 3 == 0;
        particles.push_back({.position = random.direction() * 0.3,
                             .velocity = random.direction() * (ball ? 100 : 200),
                             .radius = ball ? 0.09 : 0,
                             .mass = 1,
                             .id = id});
    }
    particles[0] = {.position = {2.1, 0.01, 0.02}, .velocity = {-40, 0, 0}, .radius = 0.05, .mass = 1};
    return particles;
}

TEST(Warp, ThreadsThatShareTheirWorkGiveTheCpusBits) {
    const WorldSettings settings{.particle_collisions = false, .materials = {{.restitution = 0.9}}};
    const std::vector<Collider> colliders{
        {.shape = shape::Tube{0.5, 0.5, 1, 400, true}},
        {.shape = shape::Tube{0.001, 0.001, 0.002, 2500}, .transform = {.position = {2, 0, 0}}}};
    constexpr std::size_t steps = 2;
    World cpu(settings, {.threads = 1});
    cpu.add_colliders(colliders);
    cpu.add_particles(points_and_balls());
    cpu.step(steps);

    const Workers workers(1);
    CollisionWorld collision_world;
    collision_world.update(colliders, settings, workers);
    std::vector<StageStore> stages(steps);
    for (std::size_t step = 0; step < steps; ++step)
        collision_world.prepare_stage(settings, double(step) * settings.dt, double(step + 1) * settings.dt, settings.dt,
                                      stages[step]);
    BackEnd device(std::make_unique<OneWarp>());
    Particles particles;
    particles.reserve(cpu.particle_count());
    for (const Particle& particle : points_and_balls()) particles.append(particle);
    EventBuffer buffer;
    Tallies tallies;
    device.load(collision_world, particles, workers);
    device.step(stages, {}, particles, buffer, tallies, workers);

    EXPECT_GT(cpu.totals()[EventKind::impact], 50U);
    EXPECT_EQ(buffer.totals, cpu.totals());
    for (const Particle& expected : cpu.particles()) {
        EXPECT_EQ(particles.peek().position_at(expected.id), expected.position);
        EXPECT_EQ(particles.peek().velocity_at(expected.id), expected.velocity);
        EXPECT_EQ(particles.peek().spin_at(expected.id), expected.spin);
    }
}

}  // namespace
}  // namespace carom::engine::cuda
