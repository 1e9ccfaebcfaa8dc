// Which runs can be split by their particles.
#include "carom/run/run.hpp"

namespace carom {
namespace {

/// Whether a cue does to each particle what it would do if the others were absent.
bool treats_particles_apart(const Cue& cue) {
    if (const auto* on = std::get_if<trigger::OnEvent>(&cue.trigger)) {
        const Selection* selection = selection_of(cue.action);
        return on->nth == 0 && selection != nullptr && selection->of_event;
    }
    // A share that stops when its own particles are gone misses no event.
    if (std::holds_alternative<trigger::NoneLeft>(cue.trigger)) return std::holds_alternative<action::Stop>(cue.action);
    return std::holds_alternative<trigger::Time>(cue.trigger);
}

}  // namespace

void Run::keep_share(Share share) {
    if (world_.settings().particle_collisions) {
        throw InputError(scene_->world_place,
                         "only particles that ignore each other can be split; set world.particle_collisions = false");
    }
    for (const Cue& cue : scene_->script) {
        if (treats_particles_apart(cue)) continue;
        throw InputError(cue.place, "the run cannot be split, as through this cue one particle can affect the others");
    }
    world_.keep_share(share);
}

}  // namespace carom
