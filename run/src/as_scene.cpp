#include <algorithm>
#include <map>
#include <utility>

#include "carom/parallel/float_mode.hpp"
#include "carom/run/run.hpp"

namespace carom {
namespace {

/// Maps the ids of a run to those of a scene that is saved from it. That scene counts its particles from 0 again, and
/// keeps only the named sets that have particles or will get some.
class Renumbering {
public:
    Renumbering(const Run& run, std::span<const Particle> particles)
        : particles_(particles), next_id_(run.world().next_id()), named_sets_(run.named_sets().size()) {}

    std::uint32_t keep_named_set(std::uint32_t old, const Scene& from, Scene& to) {
        if (!named_sets_[old]) {
            named_sets_[old] = std::uint32_t(to.named_sets.size());
            to.named_sets.push_back(from.named_sets[old]);
            to.look.named_sets.push_back(paint_of(from.look.named_sets, old));
        }
        return *named_sets_[old];
    }

    /// Gives the participant its new id. Returns false if it no longer exists.
    [[nodiscard]] bool apply(Participant& participant) const {
        if (participant.kind == Participant::Kind::named_set) {
            if (!named_sets_.at(participant.id)) return false;
            participant.id = named_sets_[participant.id].value_or(0);
        } else if (participant.kind == Participant::Kind::particle && participant.id >= next_id_) {
            participant.id -= next_id_ - ParticleId(particles_.size());
        } else if (participant.kind == Participant::Kind::particle) {
            const auto found = std::ranges::lower_bound(particles_, participant.id, {}, &Particle::id);
            if (found == particles_.end() || found->id != participant.id) return false;
            participant.id = ParticleId(found - particles_.begin());
        }
        return true;
    }

    [[nodiscard]] bool apply(ScriptEntry& entry) const {
        auto* trigger = std::get_if<trigger::OnEvent>(&entry.trigger);
        if (trigger != nullptr && !(apply(trigger->filter.particle) && apply(trigger->filter.other))) return false;
        Selection* selection = selection_of(entry.action);
        return selection == nullptr || apply(selection->which);
    }

private:
    std::span<const Particle> particles_;
    ParticleId next_id_;
    std::vector<std::optional<std::uint32_t>> named_sets_;
};

/// Divides the particles into tables. Neighbours go into one table if they have the same named set, lifetime, material
/// and layers.
std::vector<ParticleSet> as_tables(std::span<const Particle> particles, const Run& run) {
    constexpr std::size_t most_inline = 50;
    std::vector<ParticleSet> sets;
    for (Particle particle : particles) {
        const auto named_set =
            std::ranges::find_if(run.named_sets(), [&](const IdRange& ids) { return ids.contains(particle.id); });
        action::AddParticles add{.lifetime = max(std::exchange(particle.expiry, infinity) - run.world().time(), 0.0)};
        if (named_set != run.named_sets().end()) add.named_set = std::uint32_t(named_set - run.named_sets().begin());

        const auto continues = [&](const action::AddParticles& last) {
            const Particle& before = std::get<std::vector<Particle>>(last.particles).back();
            return last.named_set == add.named_set && last.lifetime == add.lifetime &&
                   before.material == particle.material && before.mask == particle.mask &&
                   (add.named_set || particles.size() > most_inline);
        };
        if (sets.empty() || !continues(sets.back().add)) sets.push_back({add});
        std::get<std::vector<Particle>>(sets.back().add.particles).push_back(particle);
    }
    return sets;
}

std::vector<Emitter> emitters_from_now(const World& world) {
    std::vector<Emitter> emitters(world.emitters().begin(), world.emitters().end());
    for (std::size_t id = 0; id < emitters.size(); ++id) {
        emitters[id].start = max(emitters[id].start - world.time(), 0.0);
        emitters[id].stop = max(emitters[id].stop - world.time(), 0.0);
        if (world.emitter_states()[id].burst_done) emitters[id].burst = 0;
        emitters[id].burst += world.emitter_states()[id].waiting;
    }
    return emitters;
}

/// Makes the place that a joint has come to its starting pose. Its limits stay where they are, and the pull of its
/// spring goes into its constant force. A motor has no such force, so its spring loses its tension.
void restart_joint(const World& world, const JointState& state, Collider& collider, Joint& joint) {
    joint.speed = state.speed;
    if (state.travel == 0) return;
    const Transformd parent = collider.parent ? world.pose(*collider.parent) : Transformd{};
    collider.transform = after_travel(collider.transform, joint, state.travel, parent.scale);

    joint.low = min(joint.low - state.travel, 0.0);
    joint.high = max(joint.high - state.travel, 0.0);
    if (!joint.motor_speed) joint.force -= joint.stiffness * state.travel;
}

std::vector<Collider> colliders_from_now(const World& world) {
    std::vector<Collider> colliders(world.colliders().begin(), world.colliders().end());
    for (ColliderId id = 0; Collider & collider : colliders) {
        if (collider.motion != Motion{}) collider.motion.start -= world.time();
        if (collider.joint) restart_joint(world, world.joint(id), collider, *collider.joint);
        ++id;
    }
    return colliders;
}

/// Keeps the pull of a spring in the forces that the script will set, as `restart_joint` does for the present one.
/// The joints are followed through the entries in the order of the list.
void carry_spring_tension(const World& world, std::span<ScriptEntry> script) {
    std::map<ColliderId, Joint> joints;
    for (ScriptEntry& entry : script) {
        auto* set = std::get_if<action::SetJoint>(&entry.action);
        if (set == nullptr) continue;
        const std::optional<Joint>& present = world.colliders()[set->id].joint;
        if (!present) continue;
        Joint& joint = joints.try_emplace(set->id, *present).first->second;
        const bool starts_motor = set->motor_speed && !joint.motor_speed;
        joint = set->applied_to(joint);
        if (starts_motor) set->force = joint.force;  // Without the spring's pull.
        const double travel = world.joint(set->id).travel;
        if (travel != 0 && !joint.motor_speed && (set->force || set->stiffness))
            set->force = joint.force - joint.stiffness * travel;
    }
}

/// A joint's table cannot hold a motor with no force, so the script makes each such joint a motor at the start.
void script_coasting_motors(Scene& scene) {
    for (ColliderId id = 0; id < scene.colliders.size(); ++id) {
        std::optional<Joint>& joint = scene.colliders[id].joint;
        if (!joint || !joint->motor_speed || joint->force != 0) continue;
        const action::SetJoint set{.id = id, .force = 0.0, .motor_speed = joint->motor_speed};
        joint->motor_speed.reset();
        // A script knows a collider only by its name.
        if (!scene.colliders[id].name.empty()) scene.script.insert(scene.script.begin(), {trigger::Time{}, 0, set});
    }
}

/// Appends what is still to happen of a script entry, with its times counted from now.
void append_rest_of(ScriptEntry entry, const ScriptEntryState& state, const World& world,
                    std::vector<ScriptEntry>& script) {
    for (const ScriptEntryState::Due& due : state.due) {
        ScriptEntry timed{trigger::Time{double(due.step - world.steps()) * world.settings().dt}, 0, entry.action};
        if (Selection* selection = selection_of(timed.action); selection != nullptr && selection->of_event) {
            *selection = {.which = {Participant::Kind::particle, due.particle}, .inside = selection->inside};
        }
        script.push_back(std::move(timed));
    }
    const auto has_closed = [&](const auto& trigger) {
        if constexpr (requires { trigger.filter; }) return trigger.filter.before < world.time();
        return false;
    };
    if (state.finished || std::visit(has_closed, entry.trigger)) return;
    std::visit(
        [&](auto& trigger) {
            if constexpr (requires { trigger.after; }) trigger.after = max(trigger.after - world.time(), 0.0);
            if constexpr (requires { trigger.filter; }) {
                trigger.filter.after =
                    trigger.filter.after > world.time() ? trigger.filter.after - world.time() : -infinity;
                trigger.filter.before -= world.time();
                if (trigger.nth != 0) trigger.nth -= state.count;
            }
        },
        entry.trigger);
    script.push_back(std::move(entry));
}

}  // namespace

Scene Run::as_scene() const {
    const DefaultFloatMode float_mode;
    const Scene& old = *scene_;
    Scene scene{.file = old.file,
                .title = old.title,
                .description = old.description,
                .settings = world_.settings(),
                .duration = old.duration,
                .colliders = colliders_from_now(world_),
                .emitters = emitters_from_now(world_),
                .look = old.look,
                .measurements = old.measurements,
                .sample_interval = old.sample_interval,
                .mesh_files = old.mesh_files};
    scene.look.named_sets.clear();

    const std::vector<Particle> particles = world_.particles();
    Renumbering renumbering(*this, particles);
    scene.particles = as_tables(particles, *this);
    for (ParticleSet& set : scene.particles) {
        if (set.add.named_set) set.add.named_set = renumbering.keep_named_set(*set.add.named_set, old, scene);
    }

    std::vector<ScriptEntry> script;
    for (std::size_t entry = 0; entry < old.script.size(); ++entry)
        append_rest_of(old.script[entry], state_.entries[entry], world_, script);
    carry_spring_tension(world_, script);
    for (ScriptEntry& entry : script) {
        auto* add = std::get_if<action::AddParticles>(&entry.action);
        if (add == nullptr || !add->named_set) continue;
        // Only one table may have a given name.
        const bool taken = std::ranges::count(scene.named_sets, old.named_sets[*add->named_set]) != 0;
        add->named_set = taken ? std::nullopt : std::optional(renumbering.keep_named_set(*add->named_set, old, scene));
    }
    for (ScriptEntry& entry : script) {
        if (renumbering.apply(entry)) scene.script.push_back(std::move(entry));
    }
    script_coasting_motors(scene);

    if (world_.steps() == 0 && scene.named_sets == old.named_sets && particles.size() == world_.next_id()) {
        scene.text = old.text;
        scene.overrides = old.overrides;
        scene.expectations = old.expectations;
    }
    return scene;
}

}  // namespace carom
