// Which runs can be split by their particles.
#include "carom/run/run.hpp"

namespace carom {
namespace {

/// Whether a script entry does to each particle what it would do if the others were absent.
bool treats_particles_apart(const ScriptEntry& entry) {
    if (const auto* on = std::get_if<trigger::OnEvent>(&entry.trigger)) {
        const Selection* selection = selection_of(entry.action);
        return on->nth == 0 && selection != nullptr && selection->of_event;
    }
    // A share that stops when its own particles are gone misses no event.
    if (std::holds_alternative<trigger::NoneLeft>(entry.trigger))
        return std::holds_alternative<action::Stop>(entry.action);
    return std::holds_alternative<trigger::Time>(entry.trigger);
}

}  // namespace

void Run::keep_share(Share share) {
    if (world_.settings().particle_collisions) {
        throw InputError(scene_->world_place,
                         "only particles that ignore each other can be split; set world.particle_collisions = false");
    }
    if (!world_.joints().empty()) {
        const ColliderId id = world_.joints().front().collider;
        throw InputError(id < scene_->collider_places.size() ? scene_->collider_places[id] : scene_->world_place,
                         "the run cannot be split, as through this joint one particle can affect the others");
    }
    for (const ScriptEntry& entry : scene_->script) {
        if (treats_particles_apart(entry)) continue;
        throw InputError(entry.place,
                         "the run cannot be split, as through this action one particle can affect the others");
    }
    world_.keep_share(share);
}

}  // namespace carom
