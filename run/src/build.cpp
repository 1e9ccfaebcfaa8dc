#include <fmt/format.h>

#include <algorithm>

#include "carom/parallel/float_mode.hpp"
#include "carom/sim/validate.hpp"
#include "run/src/changes.hpp"

namespace carom {
namespace {

Place place_of(const std::vector<Place>& places, std::size_t id, const Scene& scene) {
    return id < places.size() ? places[id] : Place{scene.file.string()};
}

/// Refuses a scene in which a point with no given mass can hit a ball. Such a point weighs 1 kg, so it would hurl any
/// small ball away.
class PointMassRule {
public:
    void note(const Particle& particle, bool is_ball, const Place& place) {
        if (is_ball || particle.clump) {
            balls_ |= particle.mask;
        } else if (particle.mass == 0 && (particle.mask & ~points_) != 0) {
            points_ |= particle.mask;
            firsts_.emplace_back(particle.mask, place);
        }
    }

    void note(const action::AddParticles& add, const Place& place) {
        if (const auto* request = std::get_if<Fill>(&add.particles))
            return note(request->particle, has_balls(request->sizes), place);
        for (const Particle& particle : std::get<std::vector<Particle>>(add.particles)) {
            note(particle, add.sizes ? has_balls(*add.sizes) : particle.radius > 0, place);
        }
    }

    void enforce() const {
        for (const auto& [mask, place] : firsts_) {
            if ((mask & balls_) == 0) continue;
            throw InputError(place,
                             "a point that can hit balls needs a 'mass'; or give it a 'radius', or set "
                             "world.particle_collisions = false");
        }
    }

    [[nodiscard]] static bool has_balls(const Sizes& sizes) {
        const auto* range = std::get_if<RadiusRange>(&sizes);
        return range == nullptr || range->high > 0;
    }

private:
    Mask balls_ = 0, points_ = 0;
    std::vector<std::pair<Mask, Place>> firsts_;  ///< The first points without mass in each layer.
};

void add_scene_colliders(const Scene& scene, World& world) {
    try {
        std::vector<Collider> colliders = scene.colliders;
        fit_gauges(scene.measurements, colliders);
        if (!colliders.empty()) world.add_colliders(std::move(colliders));
    } catch (const Error& error) {
        for (std::size_t id = 0; id < scene.colliders.size(); ++id) {
            blame(place_of(scene.collider_places, id, scene), [&] { validate(scene.colliders[id], scene.settings); });
        }
        throw InputError({scene.file.string()}, error.what());
    }
}

void add_scene_particles(const Scene& scene, World& world, RunState& state, PointMassRule& rule,
                         std::vector<std::string>& warnings) {
    const Workers& workers = world.workers();
    for (const ParticleSet& set : scene.particles) {
        const ParticleId first = world.next_id();
        const auto add = [&](const action::AddParticles& batch, std::span<const std::uint64_t> lines) {
            rule.note(batch, set.place);
            add_particles(batch, world, workers, {set.file.string(), lines});
        };
        std::ranges::move(blame(set.place, [&] { return for_each_batch(set, scene.settings, workers, add); }),
                          std::back_inserter(warnings));
        if (set.add.named_set) state.named_sets.at(*set.add.named_set) = {first, world.next_id() - first};
    }
}

std::vector<Participant> participants_in(const ScriptEntry& entry) {
    std::vector<Participant> participants;
    if (const auto* trigger = std::get_if<trigger::OnEvent>(&entry.trigger))
        participants = {trigger->filter.particle, trigger->filter.other};
    if (const Selection* selection = selection_of(entry.action)) participants.push_back(selection->which);
    return participants;
}

/// Refuses, before the run starts, a script entry that would fail halfway through the run or would silently do nothing.
void check_script(const Scene& scene, const World& world) {
    const auto adds = [](const ScriptEntry& entry) {
        return std::holds_alternative<action::AddParticles>(entry.action);
    };
    const bool ids_are_final = scene.emitters.empty() && std::ranges::none_of(scene.script, adds);
    for (const ScriptEntry& entry : scene.script) {
        blame(entry.place, [&] {
            if (const auto* set = std::get_if<action::SetMotion>(&entry.action)) validate(set->motion, scene.settings);
            for (const Participant& participant : participants_in(entry)) {
                if (!ids_are_final || participant.kind != Participant::Kind::particle ||
                    participant.id < world.next_id())
                    continue;
                throw Error(fmt::format("no particle has the id {}; the scene has {}, counted from 0", participant.id,
                                        world.next_id()));
            }
        });
    }
}

}  // namespace

World build_world(const Scene& scene, RunState& state, Execution execution, std::vector<std::string>& warnings) {
    const DefaultFloatMode float_mode;
    World world = blame(scene.world_place, [&] { return World(scene.settings, execution); });
    add_scene_colliders(scene, world);

    PointMassRule rule;
    add_scene_particles(scene, world, state, rule, warnings);
    for (std::size_t id = 0; id < scene.emitters.size(); ++id) {
        const Emitter& emitter = scene.emitters[id];
        const Place place = place_of(scene.emitter_places, id, scene);
        blame(place, [&] { world.add_emitter(emitter); });
        rule.note(emitter.particle, PointMassRule::has_balls(emitter.sizes), place);
    }
    for (const ScriptEntry& entry : scene.script) {
        if (const auto* add = std::get_if<action::AddParticles>(&entry.action)) rule.note(*add, entry.place);
    }
    if (scene.settings.particle_collisions) rule.enforce();
    check_script(scene, world);
    return world;
}

}  // namespace carom
