#include "carom/io/scene_change.hpp"

#include "carom/parallel/float_mode.hpp"
#include "io/src/scene_reader.hpp"

namespace carom {
namespace {

constexpr std::string_view text_name = "<arguments>";

/// Hands the parsed text to `read`, and drops the place from an error in the text itself.
template <typename Read>
auto read_arguments(std::string_view text, const Read& read) {
    try {
        return read(parse_toml(text, std::string(text_name)));
    } catch (const InputError& error) {
        if (error.place().file != text_name) throw;
        throw Error(error.cause());
    }
}

}  // namespace

Change parse_change(std::string_view text, const ChangeContext& context) {
    const DefaultFloatMode float_mode;
    Scene outline{.settings = context.settings, .look = {.z_up = context.z_up}};
    Action action = read_arguments(text, [&](TomlTable root) {
        return SceneReader(outline, context.names).read_change(std::move(root), context.colliders, context.mesh);
    });
    for (std::string& warning : outline.warnings) {
        if (warning.starts_with(text_name)) warning.erase(0, warning.find(' ') + 1);
    }
    return {std::move(action), std::move(outline.warnings)};
}

EventFilter parse_event_filter(std::string_view text, Names& names) {
    Scene outline;
    return read_arguments(text, [&](TomlTable root) {
        TomlTable table = root.require("events").table();
        const EventFilter filter = SceneReader(outline, names).read_event_filter(table);
        table.finish();
        return filter;
    });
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
        const ColliderId id = id_in(names_.colliders, table.require("collider"));
        Transformd pose = colliders_[id].transform;
        read_pose(table, pose);
        change = action::MoveCollider{id, pose.position, pose.rotation};
    } else {
        if (table.has("name") && table.require("action").text() == scene_name<action::AddParticles>)
            table.require("name").fail("cannot be given to particles once a run has started");
        change = read_action(table, trigger::Time{});
    }
    table.finish();
    return change;
}

}  // namespace carom
