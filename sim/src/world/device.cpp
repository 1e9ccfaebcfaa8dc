// A world's steps on a GPU.
#include <fmt/core.h>

#include <algorithm>

#include "sim/src/ballistic/cuda/back_end.hpp"
#include "sim/src/ballistic/cuda/emulator.hpp"
#include "sim/src/world/state.hpp"

namespace carom {
namespace {

[[noreturn]] void refuse_pairs(Device device) {
    throw Error(
        fmt::format("this scene's particles collide with each other, which the device {} cannot simulate; "
                    "set world.particle_collisions to false, or use the device cpu",
                    name_of(device)));
}

}  // namespace

Device device_named(std::string_view name) {
    const auto* found = std::ranges::find(device_names, name);
    if (found == device_names.end()) throw Error(fmt::format("the device must be cpu or cuda, not \"{}\"", name));
    return Device(found - device_names.begin());
}

void require_device(Device device) {
    if (device == Device::cuda) static_cast<void>(cuda::open_gpu());
}

void World::State::open_device(Device device) {
    std::shared_ptr<cuda::BackEnd> opened;
    if (device != Device::cpu)
        opened = std::make_shared<cuda::BackEnd>(device == Device::cuda ? cuda::open_gpu()
                                                                        : std::make_unique<cuda::Emulator>());
    particles.recall();
    workspace.device = std::move(opened);
}

void World::State::load_device() {
    if (!workspace.device) open_device(execution.device);
    if (particles_collide()) count_balls();  // The device does not say which kind it has removed.
    if (particles_collide()) refuse_pairs(execution.device);
    for (EmitterId id = 0; settings.particle_collisions && id < emitters.size(); ++id) {
        if (emitter_tables[id].sizes.largest() > 0) refuse_pairs(execution.device);
    }
    if (!bonds.states.empty()) bonds.clear(particles.view());
    workspace.device->load(scenery, particles, workers);
}

void World::State::fly_on_device(std::span<const StageStore> stages, const Cull& cull) {
    workspace.device->fly(stages, cull, particles, workspace.journals.all()[0], books, workers);
    id_order.invalidate();
}

bool World::State::has_sleepers() const {
    return workspace.device ? workspace.device->has_sleepers() : Sleepers::count(particles.peek()) > 0;
}

}  // namespace carom
