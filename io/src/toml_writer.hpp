#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/src/toml.hpp"

namespace carom {

/// The keys of one TOML table. They keep the order in which they were added, which toml++ would lose by sorting them.
class TomlKeys {
public:
    template <typename Value>
    TomlKeys& add(std::string_view key, const Value& value) {
        return add_toml(key, written(value));
    }

    template <typename Value>
    TomlKeys& add(std::string_view key, const std::optional<Value>& value) {
        return value ? add(key, *value) : *this;
    }

    /// Leaves out a value that is the default.
    template <typename Value>
    TomlKeys& add_unless(std::string_view key, const Value& value, const std::type_identity_t<Value>& usual = {}) {
        return value == usual ? *this : add(key, value);
    }

    /// `toml` is the value as it stands after the equals sign. A key that is there already keeps its earlier value.
    TomlKeys& add_toml(std::string_view key, std::string_view toml) {
        const std::string start = fmt::format("{} = ", key);
        if (std::ranges::none_of(entries_, [&](const std::string& entry) { return entry.starts_with(start); }))
            entries_.push_back(start + std::string(toml));
        return *this;
    }

    /// The keys under a header such as `[world]`, followed by an empty line. With no keys, the text is empty.
    [[nodiscard]] std::string as_table(std::string_view header) const {
        if (entries_.empty()) return {};
        return fmt::format("{}{}{}\n\n", header, header.empty() ? "" : "\n", fmt::join(entries_, "\n"));
    }

    /// A value as it stands after the equals sign.
    template <typename Value>
    static std::string written(const Value& value) {
        if constexpr (std::is_convertible_v<Value, std::string_view>) {
            return toml_text(value);
        } else if constexpr (std::is_arithmetic_v<Value>) {
            return fmt::to_string(value);
        } else {
            std::vector<std::string> items;
            items.reserve(std::size(value));
            for (const auto& item : value) items.push_back(written(item));
            return fmt::format("[{}]", fmt::join(items, ", "));
        }
    }

    static std::string written(const Vec3d& value) { return written(std::array{value.x, value.y, value.z}); }
    static std::string written(const Bounds& box) {
        return written(TomlKeys().add("min", box.low).add("max", box.high));
    }
    static std::string written(const TomlKeys& keys) {
        return keys.entries_.empty() ? "{}" : fmt::format("{{ {} }}", fmt::join(keys.entries_, ", "));
    }

private:
    std::vector<std::string> entries_;
};

}  // namespace carom
