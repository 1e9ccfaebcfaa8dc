#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>
#include <set>
#include <string>
#include <typeinfo>

#include "carom/io/stored.hpp"

// Walks through stored values by the lists of fields in io/stored.hpp.
namespace carom {

template <typename Value, template <typename...> class Template>
inline constexpr bool is_a = false;
template <template <typename...> class Template, typename... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <typename Value>
concept StoredStruct = requires { Stored<Value>::fields; };

template <typename Value>
concept StoredList = std::ranges::range<Value> && !std::is_same_v<Value, std::string>;

/// Calls `visit(index, accessor)` for each stored field.
template <StoredStruct Value, typename Visit>
void for_each_field(const Visit& visit) {
    std::apply(
        [&](auto... members) {
            [[maybe_unused]] int index = 0;
            (visit(index++, members), ...);
        },
        Stored<Value>::fields);
}

/// One line for each number and text in a value, with the indices of the fields and items that lead to it.
/// GoogleTest shows the lines in which two such texts differ.
template <typename Value>
std::string listing(const Value& value, const std::string& path = "") {
    std::string lines;
    if constexpr (StoredStruct<Value>) {
        for_each_field<Value>([&](int index, auto member) {
            lines += listing(std::invoke(member, value), fmt::format("{}.{}", path, index));
        });
    } else if constexpr (StoredList<Value>) {
        lines = listing(value.size(), path + ".size");
        for (int index = 0; const auto& item : value) lines += listing(item, fmt::format("{}[{}]", path, index++));
    } else if constexpr (is_a<Value, std::variant>) {
        lines = listing(value.index(), path + ".kind") +
                std::visit([&](const auto& kind) { return listing(kind, path); }, value);
    } else if constexpr (is_a<Value, std::optional> || is_a<Value, std::shared_ptr>) {
        lines = value ? listing(*value, path) : path + " is absent\n";
    } else if constexpr (std::is_enum_v<Value>) {
        lines = listing(int(value), path);
    } else {
        lines = fmt::format("{} = {}\n", path, value);
    }
    return lines;
}

/// Finds what a set of stored values leaves untested: a field that always has its default, two fields of one type
/// that are always equal, and an alternative or an enum value that never occurs.
class FieldCoverage {
public:
    template <typename Value>
    void add(const Value& value) {
        if constexpr (StoredStruct<Value>) {
            add_fields(value);
        } else if constexpr (StoredList<Value>) {
            for (const auto& item : value) add(item);
        } else if constexpr (is_a<Value, std::variant>) {
            add_choice<Value>(value.index(), std::variant_size_v<Value>);
            std::visit([this](const auto& kind) { this->add(kind); }, value);
        } else if constexpr (is_a<Value, std::optional> || is_a<Value, std::shared_ptr>) {
            if (value) add(*value);
        } else if constexpr (std::is_enum_v<Value>) {
            add_choice<Value>(std::size_t(value), std::size_t(Stored<Value>::last) + 1);
        }
    }

    /// A type that never occurs needs no entry: the field or the alternative that would hold it has one.
    [[nodiscard]] std::set<std::string> gaps() const {
        std::set<std::string> found;
        for (const auto& [gap, covered] : covered_) {
            if (!covered) found.insert(gap);
        }
        return found;
    }

private:
    template <typename Value>
    void add_choice(std::size_t chosen, std::size_t count) {
        for (std::size_t index = 0; index < count; ++index)
            covered_[fmt::format("{} never is kind {}", typeid(Value).name(), index)] |= index == chosen;
    }

    template <typename Value>
    void add_fields(const Value& value) {
        const std::string_view type = typeid(Value).name();
        const Value defaults{};
        std::vector<std::pair<std::string_view, std::string>> fields;
        for_each_field<Value>([&](int index, auto member) {
            const std::string& text =
                fields.emplace_back(typeid(std::invoke(member, value)).name(), listing(std::invoke(member, value)))
                    .second;
            covered_[fmt::format("{} always has its default in field {}", type, index)] |=
                text != listing(std::invoke(member, defaults));
            add(std::invoke(member, value));
        });
        for (std::size_t second = 0; second < fields.size(); ++second) {
            for (std::size_t first = 0; first < second; ++first) {
                if (fields[first].first != fields[second].first) continue;
                covered_[fmt::format("{} always has equal fields {} and {}", type, first, second)] |=
                    fields[first].second != fields[second].second;
            }
        }
    }

    std::map<std::string, bool> covered_;
};

}  // namespace carom
