#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <tuple>
#include <variant>

#include "carom/sim/material_keys.hpp"

// A key table says how a scene file states one struct. The scene reader, the scene writer, the JSON Schema and the
// viewer's sheets all loop over these tables. The tables themselves are in scene_keys.hpp.
namespace carom {

/// How a value is written in a file, where the field's type does not tell.
enum class Form : std::uint8_t {
    plain,
    direction,  ///< A vector that is not zero.
    degrees,    ///< An angle. The field holds it in radians.
    layers,     ///< One layer or a list of them. The field holds a mask.
    word_set,   ///< One word or a list of them. The field has one bit for each word.
    count,      ///< An expected count: a whole number, or a range.
    material,   ///< A material's name. The field holds its id.
    collider,   ///< A collider's name. A `Participant` may be a particle instead.
    emitter,    ///< An emitter's name.
    clump,      ///< A clump's name.
};

/// What a key's value may be.
struct Rule {
    Form form = Form::plain;
    Allowed range{};                            ///< It holds for each number of a vector or a list.
    std::span<const std::string_view> words{};  ///< For an enum, the word for each of its values, in order.

    // These convert implicitly, so that a table's row gives only the part that matters.
    constexpr Rule() = default;
    constexpr Rule(Allowed numbers) : range(numbers) {}
    constexpr Rule(Form how, Allowed numbers = {}) : form(how), range(numbers) {}
    template <std::size_t Count>
    constexpr Rule(const std::array<std::string_view, Count>& choices, Form how = Form::plain)
        : form(how), words(choices) {}
};

enum class Presence : std::uint8_t {
    optional,  ///< Its default is the field's own.
    required,
    derived,  ///< It is optional, but its default depends on other keys. A saved scene always states it.
};

struct KeyInfo {
    std::string_view name;
    Rule rule;
    std::string_view unit, help;
    Presence presence = Presence::optional;
};

/// A key whose value is one field of a struct.
template <typename Member>
struct Key {
    Member member;
    KeyInfo info;
};

template <typename Member>
Key(Member, KeyInfo) -> Key<Member>;

/// A struct's table is a tuple: the struct's name in a scene, and then one row for each field. A row is a `Key`, or a
/// bare member pointer if the field has no key or is read and written by code of its own.
///
/// Using a struct that has no table fails to compile here. So does reading a struct that has a field with no row.
template <typename Struct>
inline constexpr auto key_table = Struct::needs_a_table_in_scene_keys_hpp;

template <typename Struct>
inline constexpr std::string_view scene_name = std::get<0>(key_table<Struct>);

/// Calls `visit(member, info)` for each `Key` of a struct's table.
template <typename Struct, typename Visit>
constexpr void for_each_key(const Visit& visit) {
    const auto visit_row = [&](const auto& row) {
        if constexpr (requires { row.info; }) {
            if (row.member != nullptr) visit(row.member, row.info);
        }
    };
    std::apply([&](const auto&... rows) { (visit_row(rows), ...); }, key_table<Struct>);
}

/// Calls `visit(member)` for each field of a struct, whether it has a key or not.
template <typename Struct, typename Visit>
constexpr void for_each_member(const Visit& visit) {
    const auto visit_row = [&]<typename Row>(const Row& row) {
        if constexpr (std::is_member_pointer_v<Row>) visit(row);
    };
    std::apply([&](const auto&... rows) { (visit_row(rows), ...); }, key_table<Struct>);
    for_each_key<Struct>([&](auto member, const KeyInfo& /*key*/) { visit(member); });
}

/// Lets another table repeat a key. It does not compile if the struct has no key of that name.
template <typename Struct>
consteval KeyInfo key_of(std::string_view name) {
    std::optional<KeyInfo> found;
    for_each_key<Struct>([&](auto /*member*/, const KeyInfo& key) {
        if (key.name == name) found = std::optional(key);
    });
    return found.value();
}

/// The `scene_name` of each alternative of a variant, in order.
template <typename Variant>
inline constexpr auto scene_names = Variant::is_not_a_variant;

template <typename... Structs>
inline constexpr std::array<std::string_view, sizeof...(Structs)> scene_names<std::variant<Structs...>>{
    scene_name<Structs>...};

/// One value of each alternative of a variant, in order, with its defaults.
template <typename Variant>
[[nodiscard]] const auto& alternatives() {
    static const auto all = []<std::size_t... Index>(std::index_sequence<Index...>) {
        return std::array{Variant(std::in_place_index<Index>)...};
    }(std::make_index_sequence<std::variant_size_v<Variant>>());
    return all;
}

}  // namespace carom
