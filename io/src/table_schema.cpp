#include "io/src/table_schema.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace carom::schema {
namespace {

/// A bound or a default, without a decimal point if it is whole.
Json shortest(const Json& value) {
    const bool whole = value.is_number_float() && value.get<double>() == std::floor(value.get<double>());
    return whole ? Json(value.get<std::int64_t>()) : value;
}

}  // namespace

// Bounds that only keep numbers from overflowing are left out, as they would tell a person nothing.
Json number(const Allowed& range) {
    Json json = of_type("number");
    if (range.low > 0 && range.low <= allow::positive.low) {
        json[range.or_zero ? "minimum" : "exclusiveMinimum"] = 0;
    } else if (range.low > -limits::magnitude) {
        json["minimum"] = shortest(range.low);
    }
    if (range.high < limits::magnitude) json["maximum"] = shortest(range.high);
    return json;
}

Json whole_number(const Allowed& range) {
    Json json = number(range);
    json["type"] = "integer";
    return json;
}

Json list_of(const Json& item, std::optional<std::size_t> count) {
    Json json = {{"type", "array"}, {"items", item}};
    if (count) json["minItems"] = json["maxItems"] = *count;
    return json;
}

Json of_whole(const Rule& rule) {
    if (rule.form == Form::plain) return whole_number(rule.range);
    if (rule.form != Form::layers && rule.form != Form::word_set) return of_type("string");
    const Json item = rule.form == Form::layers ? whole_number({0, 31}) : one_of_words(rule.words);
    return either(item, list_of(item));
}

Table::Property& Table::property(std::string_view key) {
    const auto found = std::ranges::find(properties_, key, &Property::key);
    return found != properties_.end() ? *found : properties_.emplace_back(Property{std::string(key)});
}

Table& Table::add(std::string_view key, const Json& value, std::string_view help, std::string_view context) {
    Property& known = property(key);
    if (std::ranges::count(known.forms, value) == 0) known.forms.push_back(value);
    const auto meaning = std::ranges::find(known.meanings, help, &Meaning::help);
    if (meaning == known.meanings.end()) {
        known.meanings.push_back({context == key ? "" : std::string(context), std::string(help)});
    } else if (!context.empty() && !meaning->contexts.empty()) {
        meaning->contexts += fmt::format(", {}", context);
    }
    return *this;
}

Table& Table::require(std::string_view key) {
    required_.push_back(key);
    return *this;
}

void Table::add_key(const KeyInfo& key, const Json& value, std::string_view context) {
    add(key.name, value, key.unit.empty() ? std::string(key.help) : fmt::format("{} ({})", key.help, key.unit),
        context);
    if (key.presence == Presence::required && context.empty()) require(key.name);
}

void Table::add_tolerance(const KeyInfo& key) {
    add(fmt::format("{}_tolerance", key.name), number(allow::not_negative),
        fmt::format("How far {} may be from the expected value.", key.name));
}

Json Table::json() const {
    Json table = {{"type", "object"}, {"additionalProperties", false}};
    if (!required_.empty()) table["required"] = required_;
    for (const Property& known : properties_) {
        std::vector<std::string> lines;
        lines.reserve(known.meanings.size());
        for (const auto& [contexts, help] : known.meanings)
            lines.push_back(contexts.empty() ? help : fmt::format("{}: {}", contexts, help));
        Json& json = table["properties"][known.key];
        json["description"] = fmt::to_string(fmt::join(lines, "\n"));
        json.update(known.forms.size() == 1 ? known.forms.front() : Json{{"anyOf", known.forms}});
        if (!known.usual.is_null()) json["default"] = shortest(known.usual);
    }
    return table;
}

}  // namespace carom::schema
