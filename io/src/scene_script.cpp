// Reads `[[script]]`.
#include <fmt/format.h>

#include "io/src/scene_joints.hpp"
#include "io/src/scene_reader.hpp"

namespace carom {
namespace {

std::string_view read_action_name(TomlTable& table) {
    static const std::vector<std::string_view> names = script_action_names();
    return names[table.require("action").choice(names)];
}

/// The action that the table names, with its defaults.
Action blank_action(TomlTable& table) {
    const std::string_view name = read_action_name(table);
    if (name == "switch_on" || name == "switch_off") {
        const bool on = name == "switch_on";
        const TomlValue target = table.require_one_of(std::array<std::string_view, 2>{"collider", "emitter"});
        return target.key() == "collider" ? Action(action::SwitchCollider{.on = on}) : action::SwitchEmitter{.on = on};
    }
    return alternatives<Action>()[std::ranges::find(scene_names<Action>, name) - scene_names<Action>.begin()];
}

/// Refuses an action that was given none of the keys that make it do something. A value of zero is accepted, as it is
/// a fair point in a sweep.
void require_any(TomlTable& table, const std::vector<std::string_view>& keys) {
    if (std::ranges::any_of(keys, [&](std::string_view key) { return table.has(key); })) return;
    table.finish();  // A misspelt key is the likelier cause.
    table.fail(fmt::format("this action does nothing without one of '{}'", fmt::join(keys, "', '")));
}

}  // namespace

std::vector<std::string_view> script_action_names() {
    std::vector<std::string_view> names(scene_names<Action>.begin(), scene_names<Action>.end());
    std::erase(names, std::get<0>(not_in_scripts));
    return names;
}

void SceneReader::read_script(std::vector<TomlTable> tables) {
    // New particles are read first, so that any entry may use their names.
    scene_.script.resize(tables.size());
    for (std::size_t index = 0; index < tables.size(); ++index) {
        if (read_action_name(tables[index]) == scene_name<action::AddParticles>)
            scene_.script[index].action = read_action(tables[index], trigger::Time{});
    }
    for (std::size_t index = 0; index < tables.size(); ++index) {
        TomlTable& table = tables[index];
        ScriptEntry& entry = scene_.script[index];
        entry.place = table.place();
        entry.trigger = read_trigger(table);
        read_keys(table, entry);
        if (read_action_name(table) != scene_name<action::AddParticles>)
            entry.action = read_action(table, entry.trigger);
        table.finish();
    }
    check_scripted_motors(scene_, tables);
}

EventFilter SceneReader::read_event_filter(TomlTable& table) {
    EventFilter filter;
    read_keys(table, filter);
    if (filter.before < filter.after) table.require("before").fail("must not be earlier than 'after'");
    return filter;
}

Trigger SceneReader::read_trigger(TomlTable& table) {
    const TomlValue value = table.require_one_of(std::array<std::string_view, 3>{"time", "on", "when"});
    if (value.key() == "on") {
        TomlTable on = value.table();
        trigger::OnEvent trigger{read_event_filter(on)};
        if (const auto which = on.find_one_of(std::array<std::string_view, 2>{"nth", "every"}))
            trigger.nth = which->key() == "nth" ? which->whole(1) : which->flag() ? 0 : 1;
        on.finish();
        return trigger;
    }
    Trigger trigger = trigger::Time{};
    if (value.key() == "when") {
        trigger = std::span(alternatives<Trigger>()).last(condition_names.size())[value.choice(condition_names)];
    }
    std::visit([&](auto& kind) { this->read_keys(table, kind); }, trigger);
    return trigger;
}

Selection SceneReader::read_selection(TomlTable& table, const Trigger& trigger) {
    const auto which = table.find_one_of(std::array<std::string_view, 2>{"particle", "of_event"});
    Selection selection;
    read_keys(table, selection);
    if (which && which->key() == "of_event" && !std::holds_alternative<trigger::OnEvent>(trigger))
        which->fail("applies only to an action set off by 'on'");
    return selection;
}

template <typename AnyAction>
void SceneReader::read_action_keys(TomlTable& table, AnyAction& action) {
    if constexpr (!scene_name<AnyAction>.empty()) {
        read_keys(table, action);
        static const std::vector<std::string_view> keys = key_names<AnyAction>();
        if (!keys.empty()) require_any(table, keys);
    }
}

void SceneReader::read_action_keys(TomlTable& table, action::AddParticles& add) {
    const ParticleSet set = read_particle_set(table);
    add = set.add;
    if (set.file.empty()) return;

    // The rows are read now, so that a fault in them shows before the run, and so that a recording holds them.
    std::vector<Particle> rows;
    const auto warnings =
        for_each_batch(set, scene_.settings, Workers(1),
                       [&](const action::AddParticles& batch, std::span<const std::uint64_t> /*lines*/) {
                           add = batch;
                           const auto& list = std::get<std::vector<Particle>>(batch.particles);
                           rows.insert(rows.end(), list.begin(), list.end());
                       });
    add.particles = std::move(rows);
    scene_.warnings.insert(scene_.warnings.end(), warnings.begin(), warnings.end());
    scene_.other_files.push_back(set.file);
}

void SceneReader::read_action_keys(TomlTable& table, action::SetMotion& set) {
    read_keys(table, set);
    set.motion = read_motion(table, colliders_[set.id].transform);
    if (colliders_[set.id].joint && moves(set.motion))
        table.require("collider").fail("has a joint, so it cannot be given a motion; use action = \"set_joint\"");
}

void SceneReader::read_action_keys(TomlTable& table, action::SetJoint& set) {
    read_keys(table, set);
    std::vector<std::string_view> keys = key_names<action::SetJoint>();
    std::erase(keys, "collider");
    require_any(table, keys);
    if (!colliders_[set.id].joint) table.require("collider").fail("has no 'joint' to change");
}

void SceneReader::read_action_keys(TomlTable& table, action::SetMaterial& set) {
    read_keys(table, set);
    for (std::size_t index = 0; index < material_keys.size(); ++index)
        read_key(table, info_of(material_keys[index]), set.values[index]);
    require_any(table, key_names<Material>());
}

Action SceneReader::read_action(TomlTable& table, const Trigger& trigger) {
    Action action = blank_action(table);
    if (Selection* selection = selection_of(action)) *selection = read_selection(table, trigger);
    std::visit([&](auto& kind) { this->read_action_keys(table, kind); }, action);
    return action;
}

}  // namespace carom
