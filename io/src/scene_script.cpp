#include "carom/io/scene_reader.hpp"

namespace carom {
namespace {

constexpr std::array<std::string_view, 10> action_names{
    "add_particles", "remove_particles", "kick",         "set_velocity", "switch_on",
    "switch_off",    "set_motion",       "set_material", "set_gravity",  "stop"};

std::string_view read_action_name(TomlTable& table) {
    return action_names[table.require("action").choice(action_names)];
}

trigger::OnEvent read_event_trigger(TomlTable table, const Names& names) {
    trigger::OnEvent trigger{read_event_filter(table, names)};
    if (const auto which = table.find_one_of(std::array<std::string_view, 2>{"nth", "every"})) {
        trigger.nth = which->key() == "nth" ? which->whole(1) : which->flag() ? 0 : 1;
    }
    table.finish();
    return trigger;
}

Trigger read_trigger(TomlTable& table, const Names& names) {
    const TomlValue value = table.require_one_of(std::array<std::string_view, 3>{"time", "on", "when"});
    if (value.key() == "time") return trigger::Time{value.number(allow::not_negative)};
    if (value.key() == "on") return read_event_trigger(value.table(), names);
    double after = 0;
    table.read("after", after, allow::not_negative);
    if (value.choice(std::array<std::string_view, 2>{"none_left", "all_rest"}) == 0) return trigger::NoneLeft{after};
    trigger::AllRest rest{.after = after};
    table.read("slower_than", rest.speed, allow::not_negative);
    table.read("hold", rest.hold, allow::not_negative);
    return rest;
}

Selection read_selection(TomlTable& table, const Trigger& trigger, const Names& names) {
    Selection selection;
    if (const auto which = table.find_one_of(std::array<std::string_view, 2>{"particle", "of_event"})) {
        if (which->key() == "particle") {
            selection.which = names.participant(*which, false);
        } else {
            selection.of_event = which->flag();
            if (!std::holds_alternative<trigger::OnEvent>(trigger))
                which->fail("applies only to an action set off by 'on'");
        }
    }
    if (const auto inside = table.find("inside")) selection.inside = inside->box();
    return selection;
}

/// Refuses an action that was given nothing to do.
template <typename Change>
Change with_some_effect(const Change& change, const Change& none, TomlTable& table, std::string_view keys) {
    table.finish();
    if (change == none) table.fail("this action does nothing without " + std::string(keys));
    return change;
}

action::Kick read_kick(TomlTable& table, const Selection& selection) {
    action::Kick kick{selection};
    table.read("velocity", kick.velocity);
    table.read("spin", kick.spin);
    table.read("impulse", kick.impulse);
    // A kick of zero is a fair point in a sweep over its size.
    if (table.find("velocity") || table.find("spin") || table.find("impulse")) return kick;
    return with_some_effect(kick, {selection}, table, "'velocity', 'spin' or 'impulse'");
}

action::SetParticles read_set_velocity(TomlTable& table, const Selection& selection) {
    action::SetParticles set{selection};
    table.read("velocity", set.velocity);
    table.read("spin", set.spin);
    return with_some_effect(set, {selection}, table, "'velocity' or 'spin'");
}

action::SetMaterial read_set_material(TomlTable& table, const Names& names) {
    action::SetMaterial set{MaterialId(names.materials.id(table.require("material")))};
    read_material_values(table, set);
    return with_some_effect(set, {set.id}, table, "a value such as 'friction'");
}

Action read_switch(TomlTable& table, bool on, const Names& names) {
    const TomlValue target = table.require_one_of(std::array<std::string_view, 2>{"collider", "emitter"});
    if (target.key() == "collider") return action::SwitchCollider{names.colliders.id(target), on};
    return action::SwitchEmitter{names.emitters.id(target), on};
}

}  // namespace

void SceneReader::read_script(std::vector<TomlTable> tables) {
    // New particles come first, so that any cue may use their names.
    scene_.script.resize(tables.size());
    for (std::size_t index = 0; index < tables.size(); ++index) {
        if (read_action_name(tables[index]) == "add_particles")
            scene_.script[index].action = read_added_particles(tables[index]);
    }
    for (std::size_t index = 0; index < tables.size(); ++index) {
        TomlTable& table = tables[index];
        ScriptEntry& entry = scene_.script[index];
        entry.place = table.place();
        entry.trigger = read_trigger(table, names_);
        table.read("delay", entry.delay, allow::not_negative);
        if (read_action_name(table) != "add_particles") entry.action = read_action(table, entry.trigger);
        table.finish();
    }
}

Action SceneReader::read_change(TomlTable root, std::span<const Collider> colliders, std::shared_ptr<const Mesh> mesh) {
    given_mesh_ = std::move(mesh);
    colliders_ = colliders;
    const TomlValue value =
        root.require_one_of(std::array<std::string_view, 4>{"action", "collider", "emitter", "move"});
    TomlTable table = value.table();
    Action change;
    if (value.key() == "collider") {
        Collider collider = read_collider(table);
        if (const auto name = table.find("name")) collider.name = read_new_name(*name);
        change = action::AddCollider{std::move(collider)};
    } else if (value.key() == "emitter") {
        change = action::AddEmitter{read_emitter(table)};
    } else if (value.key() == "move") {
        const ColliderId id = names_.colliders.id(table.require("collider"));
        Transformd pose = colliders_[id].transform;
        read_pose(table, pose);
        change = action::MoveCollider{id, pose.position, pose.rotation};
    } else if (read_action_name(table) == "add_particles") {
        if (const auto name = table.find("name")) name->fail("cannot be given to particles once a run has started");
        change = read_added_particles(table);
    } else {
        change = read_action(table, trigger::Time{});
    }
    table.finish();
    return change;
}

Action SceneReader::read_action(TomlTable& table, const Trigger& trigger) {
    const std::string_view command = read_action_name(table);
    if (command == "remove_particles") return action::RemoveParticles{read_selection(table, trigger, names_)};
    if (command == "kick") return read_kick(table, read_selection(table, trigger, names_));
    if (command == "set_velocity") return read_set_velocity(table, read_selection(table, trigger, names_));
    if (command == "switch_on" || command == "switch_off") return read_switch(table, command == "switch_on", names_);
    if (command == "set_motion") {
        const ColliderId id = names_.colliders.id(table.require("collider"));
        return action::SetMotion{id, read_motion(table, colliders_[id].transform)};
    }
    if (command == "set_material") return read_set_material(table, names_);
    if (command == "set_gravity") return action::SetGravity{table.require("gravity").vector()};
    return action::Stop{};
}

action::AddParticles SceneReader::read_added_particles(TomlTable& table) {
    const ParticleSet set = read_particle_set(table);
    if (set.file.empty()) return set.add;

    // The rows are read now, so that a fault in them shows before the run, and a recording holds them.
    action::AddParticles add;
    std::vector<Particle> rows;
    for_each_batch(set, Workers(1), [&](const action::AddParticles& batch, std::span<const std::uint64_t> /*lines*/) {
        add = batch;
        const auto& list = std::get<std::vector<Particle>>(batch.particles);
        rows.insert(rows.end(), list.begin(), list.end());
    });
    add.particles = std::move(rows);
    scene_.other_files.push_back(set.file);
    return add;
}

}  // namespace carom
