#include <algorithm>
#include <utility>

#include "carom/run/run.hpp"

namespace carom {
namespace {

/// A new scene counts ids from 0, and has only the groups that have particles or will get some.
class Renumbering {
public:
    Renumbering(const Run& run, std::span<const Particle> particles)
        : particles_(particles), next_id_(run.world().next_id()), groups_(run.groups().size()) {}

    std::uint32_t keep_group(std::uint32_t old, const Scene& from, Scene& to) {
        if (!groups_[old]) {
            groups_[old] = std::uint32_t(to.groups.size());
            to.groups.push_back(from.groups[old]);
            to.look.groups.push_back(paint_of(from.look.groups, old));
        }
        return *groups_[old];
    }

    /// False if the party is no more.
    [[nodiscard]] bool apply(Party& party) const {
        if (party.kind == Party::Kind::group) {
            if (!groups_.at(party.id)) return false;
            party.id = groups_[party.id].value_or(0);
        } else if (party.kind == Party::Kind::particle && party.id >= next_id_) {
            party.id -= next_id_ - ParticleId(particles_.size());
        } else if (party.kind == Party::Kind::particle) {
            const auto found = std::ranges::lower_bound(particles_, party.id, {}, &Particle::id);
            if (found == particles_.end() || found->id != party.id) return false;
            party.id = ParticleId(found - particles_.begin());
        }
        return true;
    }

    [[nodiscard]] bool apply(Cue& cue) const {
        auto* trigger = std::get_if<trigger::OnEvent>(&cue.trigger);
        if (trigger != nullptr && !(apply(trigger->filter.particle) && apply(trigger->filter.other))) return false;
        Selection* selection = selection_of(cue.action);
        return selection == nullptr || apply(selection->which);
    }

private:
    std::span<const Particle> particles_;
    ParticleId next_id_;
    std::vector<std::optional<std::uint32_t>> groups_;
};

/// One table for each stretch of particles that share what a table's rows must.
std::vector<ParticleSet> as_tables(std::span<const Particle> particles, const Run& run) {
    constexpr std::size_t most_inline = 50;
    std::vector<ParticleSet> sets;
    for (Particle particle : particles) {
        const auto group =
            std::ranges::find_if(run.groups(), [&](const IdRange& ids) { return ids.contains(particle.id); });
        action::AddParticles add{.lifetime = max(std::exchange(particle.expiry, infinity) - run.world().time(), 0.0)};
        if (group != run.groups().end()) add.group = std::uint32_t(group - run.groups().begin());

        const auto continues = [&](const action::AddParticles& last) {
            const Particle& before = std::get<std::vector<Particle>>(last.particles).back();
            return last.group == add.group && last.lifetime == add.lifetime && before.material == particle.material &&
                   before.mask == particle.mask && (add.group || particles.size() > most_inline);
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

/// What is left of a cue, with its times counted from now.
void append_rest_of(Cue cue, const CueState& state, const World& world, std::vector<Cue>& script) {
    for (const CueState::Due& due : state.due) {
        Cue timed{trigger::Time{double(due.step - world.steps()) * world.settings().dt}, 0, cue.action};
        if (Selection* selection = selection_of(timed.action); selection != nullptr && selection->of_event) {
            *selection = {.which = {Party::Kind::particle, due.particle}, .inside = selection->inside};
        }
        script.push_back(std::move(timed));
    }
    const auto has_closed = [&](const auto& trigger) {
        if constexpr (requires { trigger.filter; }) return trigger.filter.before < world.time();
        return false;
    };
    if (state.spent || std::visit(has_closed, cue.trigger)) return;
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
        cue.trigger);
    script.push_back(std::move(cue));
}

}  // namespace

Scene Run::as_scene() const {
    const Scene& old = *scene_;
    Scene scene{.file = old.file,
                .title = old.title,
                .description = old.description,
                .settings = world_.settings(),
                .duration = old.duration,
                .colliders = {world_.colliders().begin(), world_.colliders().end()},
                .emitters = emitters_from_now(world_),
                .look = old.look,
                .measurements = old.measurements,
                .sample_interval = old.sample_interval,
                .mesh_files = old.mesh_files};
    scene.look.groups.clear();
    for (Collider& collider : scene.colliders) {
        if (collider.motion != Motion{}) collider.motion.start -= world_.time();
    }

    const std::vector<Particle> particles = world_.particles();
    Renumbering renumbering(*this, particles);
    scene.particles = as_tables(particles, *this);
    for (ParticleSet& set : scene.particles) {
        if (set.add.group) set.add.group = renumbering.keep_group(*set.add.group, old, scene);
    }

    std::vector<Cue> script;
    for (std::size_t cue = 0; cue < old.script.size(); ++cue)
        append_rest_of(old.script[cue], state_.cues[cue], world_, script);
    for (Cue& cue : script) {
        auto* add = std::get_if<action::AddParticles>(&cue.action);
        if (add == nullptr || !add->group) continue;
        // A name stands on one table only.
        const bool taken = std::ranges::count(scene.groups, old.groups[*add->group]) != 0;
        add->group = taken ? std::nullopt : std::optional(renumbering.keep_group(*add->group, old, scene));
    }
    for (Cue& cue : script) {
        if (renumbering.apply(cue)) scene.script.push_back(std::move(cue));
    }

    if (world_.steps() == 0 && scene.groups == old.groups && particles.size() == world_.next_id()) {
        scene.text = old.text;
        scene.overrides = old.overrides;
        scene.expectations = old.expectations;
    }
    return scene;
}

}  // namespace carom
