#pragma once

#include <algorithm>
#include <concepts>
#include <initializer_list>

#include "app/src/viewer/viewer.hpp"
#include "carom/io/scene_keys.hpp"

// Editing fields that are made from the key tables, so that a new key appears in its sheet by itself. Each function
// returns whether the user changed a value.
namespace carom::app::panel {

/// "Rolling friction", for the key `rolling_friction`.
[[nodiscard]] std::string label_for(const KeyInfo& key);

// `usual` is the field's default. A number can be brought back to it, even if a scene could not state it.
bool key_field(const Viewer& viewer, const KeyInfo& key, double& value, double usual);
bool key_field(const Viewer& viewer, const KeyInfo& key, bool& value, bool usual);
bool key_field(const Viewer& viewer, const KeyInfo& key, Vec3d& value, const Vec3d& usual);
bool key_field(const Viewer& viewer, const KeyInfo& key, std::optional<MaterialId>& value,
               const std::optional<MaterialId>& usual);
bool key_field(const Viewer& viewer, const KeyInfo& key, std::shared_ptr<const Mesh>& value,
               const std::shared_ptr<const Mesh>& usual);

/// Enums and counts. Lists, layers and the names of colliders have no editing field.
template <typename Value>
bool key_field(const Viewer& /*viewer*/, const KeyInfo& key, Value& value, const Value& /*usual*/) {
    if constexpr (std::is_enum_v<Value>) {
        return ui::choice(label_for(key).c_str(), value, key.rule.words, key.help);
    } else if constexpr (std::unsigned_integral<Value>) {
        std::uint64_t count = value;
        if (key.rule.form != Form::plain || !ui::whole_number(label_for(key).c_str(), count, key.rule.range, key.help))
            return false;
        value = Value(count);
        return true;
    } else {
        return false;
    }
}

/// A field for each key of the struct's table, but for those that are `hidden`.
template <typename Struct>
bool key_fields(const Viewer& viewer, Struct& object, std::initializer_list<std::string_view> hidden = {}) {
    [[maybe_unused]] static const Struct usual{};
    bool changed = false;
    ImGui::PushID(&key_table<Struct>);  // Two structs in one sheet may have keys of the same name.
    for_each_key<Struct>([&](auto member, const KeyInfo& key) {
        if (std::ranges::count(hidden, key.name) == 0) changed |= key_field(viewer, key, object.*member, usual.*member);
    });
    ImGui::PopID();
    return changed;
}

}  // namespace carom::app::panel
