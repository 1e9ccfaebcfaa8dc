#include "sim/src/ballistic/cuda/device_particles.hpp"

#include <gtest/gtest.h>

#include "sim/src/ballistic/cuda/executor.hpp"

namespace carom::engine::cuda {
namespace {

TEST(DeviceParticles, ParticlesAreFetchedOnlyWhenTheHostReadsThem) {
    Emulator executor;
    DeviceParticles device_particles(executor);
    Particles particles;
    particles.reserve(1001);
    particles.append({.position = {1, 0, 0}});
    device_particles.upload(particles);
    device_particles.view().position[0][0] = 2;  // The emulator's memory is the host's.
    particles.changed_on_device(1);

    for (int more = 0; more < 1000; ++more) particles.append({.position = {3, 0, 0}});
    device_particles.upload(particles);
    EXPECT_EQ(device_particles.view().position_at(0).x, 2);
    EXPECT_EQ(device_particles.view().position_at(1000).x, 3);
    EXPECT_EQ(particles.host_view().position_at(0).x, 1);

    EXPECT_EQ(particles.peek().position_at(0).x, 2);
    EXPECT_EQ(particles.on_device(), 1001U);
    particles.view().position[0][0] = 4;
    device_particles.upload(particles);
    EXPECT_EQ(device_particles.view().position_at(0).x, 4);
}

}  // namespace
}  // namespace carom::engine::cuda
