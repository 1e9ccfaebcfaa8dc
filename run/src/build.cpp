#include <fmt/format.h>

#include <algorithm>

#include "carom/io/event_table.hpp"
#include "carom/parallel/float_mode.hpp"
#include "carom/run/clump_geometry.hpp"
#include "carom/sim/validate.hpp"
#include "run/src/changes.hpp"

namespace carom {
namespace {

Place place_of(const std::vector<Place>& places, std::size_t id, const Scene& scene) {
    return id < places.size() ? places[id] : Place{scene.file.string()};
}

/// Refuses a scene in which a point with no given mass can hit a ball or push a joint. Such a point weighs 1 kg, so it
/// would hurl any light body away.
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

    /// Notes the surfaces that ride on joints.
    void note(std::span<const Collider> colliders) {
        std::vector<ColliderId> riders;
        for (ColliderId id = 0; id < colliders.size(); ++id) {
            if (colliders[id].joint) riders.push_back(id);
        }
        if (riders.empty()) return;
        std::vector<std::vector<ColliderId>> children(colliders.size());
        for (ColliderId id = 0; id < colliders.size(); ++id) {
            if (const std::optional<ColliderId> parent = colliders[id].parent) children[*parent].push_back(id);
        }
        while (!riders.empty()) {
            const ColliderId id = riders.back();
            riders.pop_back();
            riders.insert(riders.end(), children[id].begin(), children[id].end());
            const Collider& rider = colliders[id];
            if (rider.response != Response::sense && !std::holds_alternative<shape::Group>(rider.shape))
                joints_ |= rider.mask;
        }
    }

    void enforce(bool particle_collisions) const {
        for (const auto& [mask, place] : firsts_) {
            if ((mask & joints_) != 0)
                throw InputError(place, "a point that can push a joint needs a 'mass'; or give it a 'radius'");
            if (!particle_collisions || (mask & balls_) == 0) continue;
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
    Mask balls_ = 0, joints_ = 0, points_ = 0;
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

/// How a clump lies in a collider, if a surface passes between the centres of its spheres, or deep through one of them.
std::optional<std::string> describe_entanglement(const Particle& clump, const World& world, ClumpGeometry& geometry) {
    if (!world.nearest(clump.position, geometry.bounding_radius(clump), clump.mask)) return std::nullopt;
    const auto blocks = [&](const Touch& touch) {
        return world.colliders()[touch.collider].response == Response::bounce;
    };
    const auto name = [&](const Touch& touch) { return in_quotes(collider_label(world.colliders(), touch.collider)); };
    const std::span<const ClumpSphere> spheres = geometry.spheres_of(clump);
    for (const ClumpSphere& sphere : spheres.subspan(1)) {
        if (const auto touch = world.sweep(spheres.front().centre, sphere.centre, 0, clump.mask);
            touch && blocks(*touch))
            return fmt::format("with the collider {} between its spheres, and may be caught on it", name(*touch));
    }
    for (const auto& [centre, radius] : spheres) {
        if (const auto touch = world.nearest(centre, radius / 2, clump.mask); touch && blocks(*touch)) {
            return fmt::format(
                "with a sphere of radius {:g} over half that deep in the collider {}; check its 'radius' and "
                "'position'",
                radius, name(*touch));
        }
    }
    return std::nullopt;
}

/// Warns of the first such clump from the id `first` on. It is no error, since a ring may hang on a peg.
void warn_of_entangled_clump(ParticleId first, const World& world, const Place& place,
                             std::vector<std::string>& warnings) {
    if (world.settings().clumps.empty()) return;
    ClumpGeometry geometry(world.settings().clumps);
    for (ParticleId id = first; id < world.next_id(); ++id) {
        const Particle particle = world.particle(id);
        if (!particle.clump) continue;
        if (const std::optional<std::string> how = describe_entanglement(particle, world, geometry)) {
            warnings.push_back(fmt::format("{}: particle {} starts {}", to_string(place), id, *how));
            return;
        }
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
        if (!std::holds_alternative<Fill>(set.add.particles))
            warn_of_entangled_clump(first, world, set.place, warnings);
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
    rule.note(world.colliders());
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
    rule.enforce(scene.settings.particle_collisions);
    check_script(scene, world);
    return world;
}

}  // namespace carom
