#include "io/src/toml.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>

namespace carom {
namespace {

constexpr std::string_view override_prefix = "--set ";

const toml::node& node_of(const std::shared_ptr<const void>& node) {
    return *static_cast<const toml::node*>(node.get());
}

/// Describes a value for a message of the form "must be ..., not VALUE".
std::string shown(const toml::node& node) {
    if (const auto* text = node.as_string()) return "the text " + in_quotes(text->get());
    if (const auto* list = node.as_array()) return fmt::format("a list of {}", list->size());
    if (const auto* whole = node.as_integer()) return fmt::to_string(whole->get());
    if (const auto* number = node.as_floating_point()) return fmt::to_string(number->get());
    if (const auto* flag = node.as_boolean()) return fmt::to_string(flag->get());
    return node.is_table() ? "a table" : "a date or time";
}

/// What a number that is not allowed would have to be.
std::string requirement(double number, const Allowed& allowed) {
    if (std::isnan(number)) return "a number";
    if (number > allowed.high) return fmt::format("at most {:g}", allowed.high);
    if (number <= 0 && allowed.low > 0 && allowed.low < 1) return allowed.or_zero ? "at least 0" : "greater than 0";
    return fmt::format("at least {:g}", allowed.low);
}

std::vector<TomlValue> in_file_order(std::vector<TomlValue> values) {
    std::ranges::stable_sort(values, {}, [](const TomlValue& value) { return value.place().line; });
    return values;
}

/// The item of a list that one word of an override's path chooses, by its index or by its `name`.
toml::node& list_item(toml::array& list, std::string_view word, const Place& place) {
    std::size_t index = 0;
    if (const auto [end, error] = std::from_chars(word.begin(), word.end(), index);
        error == std::errc() && end == word.end()) {
        if (index < list.size()) return list[index];
        throw InputError(place, fmt::format("there is no item {} in a list of {}", index, list.size()));
    }
    std::vector<std::string_view> names;
    for (toml::node& item : list) {
        const auto name = toml::node_view(item)["name"].value<std::string_view>();
        if (name == word) return item;
        if (name) names.push_back(*name);
    }
    throw InputError(place, "nothing in that list is named " + in_quotes(word) + suggestion(word, names));
}

/// Parses an override's value, and returns it under the key `value`. A shell strips quotes, so whatever is not valid
/// TOML is taken as text.
toml::table parse_override_value(const std::string& text, const Place& place) {
    try {
        return toml::parse("value = " + text, place.file);
    } catch (const toml::parse_error& error) {
        if (text.find_first_of("[{\"'") == 0) throw InputError(place, std::string(error.description()));
        return toml::parse("value = " + toml_text(text), place.file);
    }
}

void apply_override(toml::table& root, const std::string& assignment) {
    const Place place{std::string(override_prefix) + assignment};
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) throw InputError(place, "expected PATH=VALUE, as in world.dt=0.001");

    // Nodes are moved, not copied, as only a move keeps the record of where they came from.
    const auto put = [&](toml::node& parent, std::string_view word, const std::string& text) {
        toml::table holder = parse_override_value(text, place);
        holder["value"].visit([&](auto& value) {
            if (toml::table* table = parent.as_table()) {
                table->insert_or_assign(word, std::move(value));
            } else {
                toml::array& list = *parent.as_array();
                const toml::node* old = &list_item(list, word, place);
                list.replace(std::find_if(list.cbegin(), list.cend(), [&](const auto& item) { return &item == old; }),
                             std::move(value));
            }
        });
    };

    toml::node* at = &root;
    std::string_view path(assignment.data(), equals);
    for (std::size_t dot = path.find('.'); dot != std::string_view::npos; dot = path.find('.')) {
        const std::string_view word = path.substr(0, dot);
        path.remove_prefix(dot + 1);
        if (at->is_table() && !at->as_table()->contains(word)) {
            if (path.find_first_of("0123456789") == 0)
                throw InputError(
                    place, "the file has no list " + in_quotes(word) + " to change an item of; give the whole list");
            put(*at, word, "{}");
        }
        at = at->is_table() ? at->as_table()->get(word) : &list_item(*at->as_array(), word, place);
        if (at->is_value()) throw InputError(place, in_quotes(word) + " is a single value, with nothing inside it");
    }
    put(*at, path, assignment.substr(equals + 1));
}

}  // namespace

UnknownKey::UnknownKey(Place place, std::string key, std::string table, std::vector<std::string> given,
                       std::span<const std::string_view> known)
    : InputError(
          std::move(place),
          "unknown key " + in_quotes(key) + (table.empty() ? "" : " in " + in_quotes(table)) + suggestion(key, known),
          known),
      key_(std::move(key)),
      table_(std::move(table)),
      given_(std::move(given)) {}

bool TomlValue::is_number() const { return node_of(node_).is_number(); }
bool TomlValue::is_text() const { return node_of(node_).is_string(); }
bool TomlValue::is_list() const { return node_of(node_).is_array(); }
bool TomlValue::is_table() const { return node_of(node_).is_table(); }

double TomlValue::number(const Allowed& allowed) const {
    const toml::node& node = node_of(node_);
    if (!node.is_number()) fail("must be a number, not " + shown(node));
    const double number = node.is_integer() ? double(node.as_integer()->get()) : node.as_floating_point()->get();
    if (allowed.contains(number)) return number;
    if (!allowed.advice.empty()) fail(allowed.advice);
    fail(fmt::format("must be {}, not {}", requirement(number, allowed), shown(node)));
}

std::uint64_t TomlValue::whole(std::uint64_t low, std::uint64_t high) const {
    const toml::node& node = node_of(node_);
    // People write a million as 1e6, which TOML takes for a fraction.
    const double rough = number({double(low), double(high)});
    if (rough != std::floor(rough)) fail("must be a whole number, not " + shown(node));
    return node.is_integer() ? std::uint64_t(node.as_integer()->get()) : std::uint64_t(rough);
}

bool TomlValue::flag() const {
    const toml::node& node = node_of(node_);
    if (!node.is_boolean()) fail("must be true or false, not " + shown(node));
    return node.as_boolean()->get();
}

std::string TomlValue::text() const {
    const toml::node& node = node_of(node_);
    if (!node.is_string()) fail("must be text in quotes, not " + shown(node));
    return node.as_string()->get();
}

std::size_t TomlValue::choice(std::span<const std::string_view> choices) const {
    const std::string word = text();
    const auto found = std::ranges::find(choices, word);
    if (found == choices.end())
        throw InputError(place(), in_quotes(key_) + " cannot be " + in_quotes(word) + suggestion(word, choices),
                         choices);
    return std::size_t(found - choices.begin());
}

std::vector<double> TomlValue::numbers(std::size_t count, const Allowed& allowed) const {
    require_list_of(count, "numbers");
    std::vector<double> result;
    result.reserve(count);
    for (const toml::node& item : *node_of(node_).as_array()) result.push_back(child(&item, key_).number(allowed));
    return result;
}

Vec3d TomlValue::vector(const Allowed& allowed) const {
    const std::vector<double> parts = numbers(3, allowed);
    return {parts[0], parts[1], parts[2]};
}

Vec3d TomlValue::direction() const {
    const Vec3d result = vector();
    if (!std::isnormal(length_squared(result))) fail("must not be zero, as it gives a direction");
    return result;
}

Bounds TomlValue::box() const {
    TomlTable corners = table();
    const Bounds result = corners.corners();
    corners.finish();
    return result;
}

std::vector<TomlValue> TomlValue::list() const {
    const toml::node& node = node_of(node_);
    if (!node.is_array()) fail("must be a list, not " + shown(node));
    std::vector<TomlValue> items;
    items.reserve(node.as_array()->size());
    for (const toml::node& item : *node.as_array()) items.push_back(child(&item, key_));
    return items;
}

void TomlValue::require_list_of(std::size_t count, std::string_view noun) const {
    const toml::node& node = node_of(node_);
    if (!node.is_array() || node.as_array()->size() != count)
        fail(fmt::format("must be a list of {} {}, not {}", count, noun, shown(node)));
}

std::vector<TomlValue> TomlValue::list_of(std::size_t count, std::string_view noun) const {
    require_list_of(count, noun);
    return list();
}

std::vector<TomlValue> TomlValue::one_or_more() const { return is_list() ? list() : std::vector{*this}; }

TomlTable TomlValue::table() const {
    if (!is_table()) fail("must be a table, not " + shown(node_of(node_)));
    return TomlTable(*this);
}

std::string TomlValue::as_toml() const {
    std::ostringstream text;
    node_of(node_).visit([&](const auto& node) {
        auto copy = node;
        if constexpr (toml::is_table<decltype(copy)>) copy.is_inline(true);
        text << toml::toml_formatter(copy, toml::format_flags::allow_unicode_strings);
    });
    return text.str();
}

Place TomlValue::place() const {
    const toml::source_region& source = node_of(node_).source();
    if (!source.path) return {};
    return {*source.path, source.path->starts_with(override_prefix) ? 0 : source.begin.line};
}

void TomlValue::fail(std::string_view complaint) const {
    throw InputError(place(), fmt::format("{} {}", in_quotes(key_), complaint));
}

TomlValue TomlValue::child(const void* node, std::string_view key) const { return {{node_, node}, std::string(key)}; }

std::optional<TomlValue> TomlTable::find(std::string_view key) {
    constexpr std::size_t usual_count = 32;
    asked_.reserve(usual_count);
    asked_.push_back(key);
    const toml::node* node = node_of(self_.node_).as_table()->get(key);
    if (node == nullptr) return std::nullopt;
    return self_.child(node, key);
}

bool TomlTable::has(std::string_view key) const { return node_of(self_.node_).as_table()->contains(key); }

TomlValue TomlTable::require(std::string_view key) { return require_one_of({&key, 1}); }

std::optional<TomlValue> TomlTable::find_one_of(std::span<const std::string_view> keys) {
    std::optional<TomlValue> found;
    for (const std::string_view key : keys) {
        std::optional<TomlValue> value = find(key);
        if (value && found) value->fail("cannot be given together with " + in_quotes(found->key()));
        if (value) found = std::move(value);
    }
    return found;
}

TomlValue TomlTable::require_one_of(std::span<const std::string_view> keys) {
    if (std::optional<TomlValue> value = find_one_of(keys)) return *std::move(value);
    std::string cause = fmt::format("{} needs {}'{}'", in_quotes(self_.key()), keys.size() > 1 ? "one of " : "",
                                    fmt::join(keys, "', '"));
    // A key that is missing has most often been misspelt.
    for (const TomlValue& value : unasked()) {
        if (const auto meant = nearest_name(value.key(), keys)) {
            throw InputError(value.place(),
                             fmt::format("{}; is {} a slip for {}?", cause, in_quotes(value.key()), in_quotes(*meant)));
        }
    }
    fail(cause);
}

std::vector<TomlTable> TomlTable::tables(std::string_view key) {
    std::vector<TomlTable> result;
    const std::optional<TomlValue> value = find(key);
    if (!value) return result;
    if (value->is_table()) value->fail(fmt::format("is a list of tables, so write [[{}]] with double brackets", key));
    for (const TomlValue& item : value->list()) result.push_back(item.table());
    return result;
}

std::vector<TomlValue> TomlTable::entries() const {
    std::vector<TomlValue> values;
    for (const auto& [key, node] : *node_of(self_.node_).as_table()) values.push_back(self_.child(&node, key.str()));
    return in_file_order(std::move(values));
}

Bounds TomlTable::corners() {
    const Vec3d low = require("min").vector();
    const TomlValue high = require("max");
    const Bounds box{low, high.vector()};
    if (box.empty()) high.fail("must not be less than 'min' on any axis");
    return box;
}

std::vector<TomlValue> TomlTable::unasked() const {
    std::vector<TomlValue> values;
    for (const auto& [key, node] : *node_of(self_.node_).as_table()) {
        if (std::ranges::find(asked_, key.str()) == asked_.end()) values.push_back(self_.child(&node, key.str()));
    }
    return in_file_order(std::move(values));
}

void TomlTable::finish() const {
    const std::vector<TomlValue> unknown = unasked();
    if (unknown.empty()) return;
    std::vector<std::string> given;
    for (const TomlValue& value : entries()) given.push_back(value.key());
    std::vector<std::string_view> known;
    for (const std::string_view asked : asked_) {
        if (std::ranges::count(known, asked) == 0) known.push_back(asked);
    }
    throw UnknownKey(unknown.front().place(), unknown.front().key(), self_.key(), std::move(given), known);
}

std::string toml_text(std::string_view text) {
    std::ostringstream quoted;
    const toml::value<std::string> value(text);
    quoted << toml::toml_formatter(value, toml::format_flags::allow_unicode_strings);
    return quoted.str();
}

TomlTable parse_toml(std::string_view text, const std::string& file, std::span<const std::string> overrides) {
    std::shared_ptr<toml::table> root;
    try {
        root = std::make_shared<toml::table>(toml::parse(text, file));
    } catch (const toml::parse_error& error) {
        throw InputError({file, error.source().begin.line, error.source().begin.column},
                         std::string(error.description()));
    }
    for (const std::string& assignment : overrides) apply_override(*root, assignment);
    return TomlValue(std::shared_ptr<const toml::node>(std::move(root)), "").table();
}

}  // namespace carom
