#include <carom/carom.hpp>

// Succeeds if a ball that is dropped on a floor bounces.
int main() {
    carom::World world(carom::WorldSettings{}, {.threads = 1});
    world.add_collider({.shape = carom::shape::Plane{}});
    world.add_particle({.position = {0, 1, 0}, .radius = 0.05});
    world.step(120);
    return world.events().size() == 1 ? 0 : 1;
}
