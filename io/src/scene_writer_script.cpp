#include "io/src/scene_writer.hpp"

namespace carom {

TomlKeys SceneWriter::script_keys(const ScriptEntry& entry) {
    TomlKeys keys;
    add_trigger(keys, entry.trigger);
    add_action(keys.add_unless("delay", entry.delay), entry.action);
    return keys;
}

void SceneWriter::add_trigger(TomlKeys& keys, const Trigger& trigger) const {
    if (const auto* timed = std::get_if<trigger::Time>(&trigger)) {
        keys.add("time", timed->time);
    } else if (const auto* empty = std::get_if<trigger::NoneLeft>(&trigger)) {
        keys.add("when", "none_left").add_unless("after", empty->after);
    } else if (const auto* rest = std::get_if<trigger::AllRest>(&trigger)) {
        keys.add("when", "all_rest")
            .add("slower_than", rest->speed)
            .add("hold", rest->hold)
            .add_unless("after", rest->after);
    } else {
        const auto& [filter, nth] = std::get<trigger::OnEvent>(trigger);
        std::vector<std::string_view> kinds;
        for (std::size_t kind = 0; kind < event_kind_names.size(); ++kind) {
            if ((filter.kinds & EventFilter::bit(EventKind(kind))) != 0) kinds.push_back(event_kind_names[kind]);
        }
        TomlKeys on;
        if (filter.kinds != EventFilter::all_kinds) on.add("kind", kinds);
        add_participant(on, "particle", filter.particle);
        add_participant(on, "other", filter.other);
        on.add_unless("after", filter.after, -infinity)
            .add_unless("before", filter.before, infinity)
            .add_unless("min_speed", filter.min_speed);
        keys.add("on", nth == 0 ? on.add("every", true) : on.add_unless("nth", nth, 1));
    }
}

void SceneWriter::add_action(TomlKeys& keys, const Action& action) {
    const auto command = [&](std::string_view word) -> TomlKeys& { return keys.add("action", word); };
    if (const auto* add = std::get_if<action::AddParticles>(&action)) {
        add_particle_set(command("add_particles"), {*add});
    } else if (const auto* remove = std::get_if<action::RemoveParticles>(&action)) {
        add_selection(command("remove_particles"), remove->selection);
    } else if (const auto* kick = std::get_if<action::Kick>(&action)) {
        add_selection(command("kick"), kick->selection);
        keys.add("velocity", kick->velocity).add_unless("spin", kick->spin).add_unless("impulse", kick->impulse);
    } else if (const auto* set = std::get_if<action::SetParticles>(&action); set != nullptr && !set->position) {
        add_selection(command("set_velocity"), set->selection);
        keys.add("velocity", set->velocity).add("spin", set->spin);
    } else if (const auto* collider = std::get_if<action::SwitchCollider>(&action)) {
        command(collider->on ? "switch_on" : "switch_off").add("collider", colliders_.at(collider->id));
    } else if (const auto* emitter = std::get_if<action::SwitchEmitter>(&action)) {
        command(emitter->on ? "switch_on" : "switch_off").add("emitter", emitters_.at(emitter->id));
    } else if (const auto* motion = std::get_if<action::SetMotion>(&action)) {
        add_motion(command("set_motion").add("collider", colliders_.at(motion->id)), motion->motion);
    } else if (const auto* material = std::get_if<action::SetMaterial>(&action)) {
        add_material_values(command("set_material").add("material", materials_.at(material->id)), *material);
    } else if (const auto* gravity = std::get_if<action::SetGravity>(&action)) {
        command("set_gravity").add("gravity", gravity->gravity);
    } else if (std::holds_alternative<action::Stop>(action)) {
        command("stop");
    } else {
        throw Error("the script holds an action that a scene file cannot state; save a recording instead");
    }
}

void SceneWriter::add_selection(TomlKeys& keys, const Selection& selection) const {
    if (!selection.of_event) add_participant(keys, "particle", selection.which);
    keys.add_unless("of_event", selection.of_event).add("inside", selection.inside);
}

void SceneWriter::add_participant(TomlKeys& keys, std::string_view key, const Participant& participant) const {
    if (participant.kind == Participant::Kind::particle) keys.add(key, participant.id);
    if (participant.kind == Participant::Kind::named_set) keys.add(key, named_sets_.at(participant.id));
    if (participant.kind == Participant::Kind::collider) keys.add(key, colliders_.at(participant.id));
}

std::string SceneWriter::expectation_tables() const {
    if (scene_.expectations.empty()) return {};
    // They are copied as they were written, which keeps each value apart from its tolerance.
    std::string text;
    for (const TomlTable& table : parse_toml(scene_.text, scene_.file.string(), scene_.overrides).tables("expect")) {
        TomlKeys keys;
        for (const TomlValue& value : table.entries()) keys.add_toml(value.key(), value.as_toml());
        text += keys.as_table("[[expect]]");
    }
    return text;
}

}  // namespace carom
