#include "app/src/viewer/panels/key_fields.hpp"

#include <fmt/core.h>

#include <cctype>

namespace carom::app::panel {

std::string label_for(const KeyInfo& key) {
    std::string label(key.name);
    if (key.rule.form == Form::degrees) label.erase(label.rfind('_'));  // The field shows the unit.
    std::ranges::replace(label, '_', ' ');
    label.front() = char(std::toupper(label.front()));
    return label;
}

bool key_field(const Viewer& /*viewer*/, const KeyInfo& key, double& value, double usual) {
    const bool degrees = key.rule.form == Form::degrees;
    const Allowed range{key.rule.range.or_zero ? 0 : min(key.rule.range.low, usual), key.rule.range.high};
    const std::string label = label_for(key), unit(key.unit);
    double shown = degrees ? to_degrees(value) : value;
    const bool changed = range.low == 0 && range.high < limits::magnitude
                             ? ui::slider(label.c_str(), shown, 0, range.high, degrees ? "%.0f°" : "%.3g", key.help)
                             : ui::number(label.c_str(), shown, unit.c_str(), range, key.help);
    if (changed) value = degrees ? to_radians(shown) : shown;
    return changed;
}

bool key_field(const Viewer& /*viewer*/, const KeyInfo& key, bool& value, bool /*usual*/) {
    return ui::toggle(label_for(key).c_str(), value, key.help);
}

bool key_field(const Viewer& viewer, const KeyInfo& key, Vec3d& value, const Vec3d& /*usual*/) {
    const bool direction = key.rule.form == Form::direction;
    return ui::vector(label_for(key).c_str(), value, direction ? 0.005 : viewer.length_step(),
                      key.unit.empty() ? std::string(key.help) : fmt::format("{} ({})", key.help, key.unit));
}

bool key_field(const Viewer& viewer, const KeyInfo& key, std::optional<MaterialId>& value,
               const std::optional<MaterialId>& /*usual*/) {
    std::vector<std::string_view> names{"(none)"};
    if (key.rule.form == Form::clump) {
        for (const Clump& known : viewer.draft.settings.clumps) names.emplace_back(known.name);
        if (names.size() == 1) return false;
    } else {
        for (const Material& known : viewer.draft.settings.materials) names.emplace_back(known.name);
    }
    int index = value ? *value + 1 : 0;
    if (!ui::choice(label_for(key).c_str(), index, names, key.help)) return false;
    value = index > 0 ? std::optional(MaterialId(index - 1)) : std::nullopt;
    return true;
}

bool key_field(const Viewer& /*viewer*/, const KeyInfo& /*key*/, std::shared_ptr<const Mesh>& value,
               const std::shared_ptr<const Mesh>& /*usual*/) {
    ui::fact("Triangles", ui::count(value->triangles.size()));
    return false;
}

}  // namespace carom::app::panel
