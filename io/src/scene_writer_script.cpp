// Writes `[[script]]` and `[[expect]]`.
#include "io/src/scene_writer.hpp"

namespace carom {

TomlKeys SceneWriter::script_keys(const ScriptEntry& entry) {
    TomlKeys keys;
    add_trigger(keys, entry.trigger);
    add_keys(keys, entry);
    add_action(keys, entry.action);
    return keys;
}

void SceneWriter::add_trigger(TomlKeys& keys, const Trigger& trigger) {
    if (const auto* event = std::get_if<trigger::OnEvent>(&trigger)) {
        TomlKeys on;
        add_keys(on, event->filter);
        keys.add("on", event->nth == 0 ? on.add("every", true) : on.add_unless("nth", event->nth, 1));
    } else if (!std::holds_alternative<trigger::Time>(trigger)) {
        keys.add("when", scene_names<Trigger>[trigger.index()]);
    }
    std::visit([&](const auto& kind) { this->add_keys(keys, kind); }, trigger);
}

void SceneWriter::add_action(TomlKeys& keys, const Action& action) {
    const auto* set_particles = std::get_if<action::SetParticles>(&action);
    if (scene_names<Action>[action.index()].empty() || (set_particles != nullptr && set_particles->position))
        throw Error("the script holds an action that a scene file cannot state; save a recording instead");

    const auto add_own_keys = [&]<typename Kind>(const Kind& kind) {
        if constexpr (requires { kind.on; }) {
            keys.add("action", kind.on ? "switch_on" : "switch_off");
        } else {
            keys.add("action", scene_name<Kind>);
        }
        if constexpr (requires { kind.selection; }) {
            Selection selection = kind.selection;
            if (selection.of_event) selection.which = {};
            this->add_keys(keys, selection);
        }
        this->add_keys(keys, kind);
    };
    std::visit(add_own_keys, action);

    // These have keys beside those of their tables.
    if (const auto* add = std::get_if<action::AddParticles>(&action)) add_particle_set(keys, {*add});
    if (const auto* set = std::get_if<action::SetMotion>(&action)) add_motion(keys, set->motion);
    if (const auto* set = std::get_if<action::SetMaterial>(&action)) {
        for (std::size_t index = 0; index < material_keys.size(); ++index)
            keys.add(material_keys[index].name, set->values[index]);
    }
    // Even a kick of zero needs one of its keys.
    if (const auto* kick = std::get_if<action::Kick>(&action)) keys.add("velocity", kick->velocity);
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
