#pragma once

#include <nlohmann/json.hpp>

#include <functional>

#include "carom/io/scene_keys.hpp"

// The parts that the JSON Schema of scenes is made of.
namespace carom::schema {

using Json = nlohmann::ordered_json;

[[nodiscard]] inline Json of_type(std::string_view type) { return {{"type", type}}; }
[[nodiscard]] inline Json one_of_words(std::span<const std::string_view> words) { return {{"enum", words}}; }
[[nodiscard]] inline Json either(const Json& a, const Json& b) { return {{"anyOf", {a, b}}}; }
[[nodiscard]] inline Json reference(std::string_view name) { return {{"$ref", "#/definitions/" + std::string(name)}}; }
[[nodiscard]] Json number(const Allowed& range = allow::any);
[[nodiscard]] Json whole_number(const Allowed& range);
/// With a `count`, the list has exactly that many items.
[[nodiscard]] Json list_of(const Json& item, std::optional<std::size_t> count = {});
/// The schema of an unsigned field: a count, a name, or a set of layers or words.
[[nodiscard]] Json of_whole(const Rule& rule);

/// The schema of a key's value. `type` is only there to be looked at.
template <typename Value>
[[nodiscard]] Json of_value(const Rule& rule, const Value& type) {
    if constexpr (std::is_same_v<Value, bool>) {
        return of_type("boolean");
    } else if constexpr (std::is_same_v<Value, double>) {
        return number(rule.range);
    } else if constexpr (std::is_integral_v<Value>) {
        return of_whole(rule);
    } else if constexpr (std::is_enum_v<Value>) {
        return one_of_words(rule.words);
    } else if constexpr (std::is_same_v<Value, std::string> || std::is_same_v<Value, std::shared_ptr<const Mesh>>) {
        return of_type("string");
    } else if constexpr (std::is_same_v<Value, Vec3d> || std::is_same_v<Value, Vicinity>) {
        return list_of(number(rule.range), 3);
    } else if constexpr (std::is_same_v<Value, Quatd>) {
        return list_of(number(), 4);
    } else if constexpr (std::is_same_v<Value, Interval>) {
        const Allowed range = rule.form == Form::count ? allow::not_negative : allow::any;
        return either(rule.form == Form::count ? whole_number(range) : number(range), list_of(number(range), 2));
    } else if constexpr (std::is_same_v<Value, Participant>) {
        return either(of_type("string"), whole_number(allow::not_negative));
    } else if constexpr (std::is_same_v<Value, Colour>) {
        return {{"type", "string"}, {"pattern", "^#[0-9a-fA-F]{6}$"}};
    } else if constexpr (std::is_same_v<Value, Bounds>) {
        return reference("box");
    } else if constexpr (requires { type.has_value(); }) {
        return of_value(rule, typename Value::value_type{});
    } else if constexpr (std::ranges::range<Value>) {
        const Json item = of_value(rule, typename Value::value_type{});
        return type.empty() ? list_of(item) : list_of(item, type.size());
    } else {
        return reference(scene_name<Value>);
    }
}

/// The schema of one TOML table. Where a table's keys depend on its shape, action or kind, it lists all of them, and
/// leaves it to the reader to refuse those that do not go together.
class Table {
public:
    /// A key that is added again may have either form of value.
    Table& add(std::string_view key, const Json& value, std::string_view help, std::string_view context = "");
    Table& require(std::string_view key);

    /// Adds the keys of a struct's table, or only those that are `wanted`. With a `context`, such as a shape's name,
    /// the keys apply only there, so the schema requires none of them.
    template <typename Struct>
    Table& add_keys(std::string_view context = "", const std::function<bool(std::string_view)>& wanted = {}) {
        const Struct usual{};
        for_each_key<Struct>([&](auto member, const KeyInfo& key) {
            if (!wanted || wanted(key.name)) this->add_field(key, usual.*member, context);
        });
        return *this;
    }

    /// Adds the keys of each alternative of a variant.
    template <typename Variant>
    Table& add_alternatives() {
        for (const Variant& alternative : alternatives<Variant>())
            std::visit([&]<typename Kind>(const Kind& /*kind*/) { add_keys<Kind>(scene_name<Kind>); }, alternative);
        return *this;
    }

    [[nodiscard]] Json json() const;

private:
    struct Meaning {
        std::string contexts, help;
    };

    struct Property {
        std::string key;
        std::vector<Json> forms{};
        std::vector<Meaning> meanings{};
        Json usual{};
    };

    Property& property(std::string_view key);
    void add_key(const KeyInfo& key, const Json& value, std::string_view context);
    void add_tolerance(const KeyInfo& key);

    template <typename Field>
    void add_field(const KeyInfo& key, const Field& usual, std::string_view context) {
        add_key(key, of_value(key.rule, usual), context);
        if (key.presence == Presence::optional && context.empty()) add_default(key, usual);
        constexpr bool is_expected_value = std::is_same_v<Field, Interval> ||
                                           std::is_same_v<Field, std::optional<Interval>> ||
                                           std::is_same_v<Field, std::optional<Vicinity>>;
        if (is_expected_value && key.rule.form != Form::count) add_tolerance(key);
    }

    /// A field may stand for "not given" by a value that a file cannot state. That is no default to show.
    template <typename Field>
    void add_default(const KeyInfo& key, const Field& value) {
        if constexpr (std::is_enum_v<Field>) {
            property(key.name).usual = key.rule.words[std::size_t(value)];
        } else if constexpr (std::is_arithmetic_v<Field>) {
            if (key.rule.form == Form::plain && key.rule.range.contains(double(value)) && double(value) < infinity)
                property(key.name).usual = value;
        }
    }

    std::vector<Property> properties_;
    std::vector<std::string_view> required_;
};

}  // namespace carom::schema
