#include "io/src/misplaced_key.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/src/table_schema.hpp"

namespace carom {
namespace {

using schema::Json;

/// A table of the scene format that has a certain key.
struct Home {
    std::string name, parent;  ///< The keys of the table and of the one around it. The top of the file has none.
    std::string written;       ///< How a file starts it, if it stands at the top: "[world]" or "[[colliders]]".
};

/// Searches the part of the JSON Schema that describes the value of `here`.
void find_homes(const Json& whole, const Json& part, const Home& here, const std::string& key,
                std::vector<Home>& homes) {
    const auto search = [&](const Json& inner, const Home& place) { find_homes(whole, inner, place, key, homes); };
    if (part.contains("$ref")) search(whole[Json::json_pointer(part["$ref"].get<std::string>().substr(1))], here);
    if (part.contains("items")) search(part["items"], {here.name, here.parent, "[" + here.written + "]"});
    if (part.value("additionalProperties", Json()).is_object())
        search(part["additionalProperties"], {"", here.name, "[" + here.name + ".NAME]"});
    for (const Json& form : part.value("anyOf", Json::array())) search(form, here);
    if (!part.contains("properties")) return;
    if (part["properties"].contains(key)) homes.push_back(here);
    for (const auto& [name, value] : part["properties"].items()) search(value, {name, here.name, "[" + name + "]"});
}

std::vector<Home> homes_of(const std::string& key) {
    const Json whole = Json::parse(scene_schema());
    std::vector<Home> homes;
    find_homes(whole, whole, {}, key, homes);
    return homes;
}

/// Whether the table `outer` has the key `name`.
bool may_hold(const Home& outer, const std::string& name) {
    return std::ranges::any_of(homes_of(name), [&](const Home& home) { return home.written == outer.written; });
}

}  // namespace

void rethrow_with_advice(const UnknownKey& error) {
    const std::string &key = error.key(), &table = error.table();
    const std::vector<Home> homes = homes_of(key);
    const std::vector<std::string_view> choices(error.choices().begin(), error.choices().end());
    const auto advised = [&](const std::string& cause) { return InputError(error.place(), cause, choices); };
    const auto with_note = [&](const std::string& note) {
        std::string cause = error.cause();
        return advised(cause.insert(cause.size() - suggestion(key, choices).size(), " (" + note + ")"));
    };

    std::vector<std::string> others;
    bool table_knows_it = false;
    for (const Home& home : homes) {
        if (home.written.empty()) throw advised(in_quotes(key) + " belongs at the top of the file, before any table");
        if (!table.empty() && home.parent == table && std::ranges::count(error.keys_beside(), home.name) != 0)
            throw advised(fmt::format("'{0}' belongs inside '{1}', as in {1} = {{ {0} = ... }}", key, home.name));
        if (home.parent.empty() || home.name.empty()) others.push_back(home.written);
        table_knows_it |= !table.empty() && home.name == table;
    }
    if (table_knows_it) throw with_note("it does not go with the other keys of this table");
    if (std::ranges::any_of(homes, [&](const Home& home) { return may_hold(home, table); }))
        throw advised(fmt::format("'{}' belongs beside {}, not inside it", key, in_quotes(table)));
    if (others.empty()) throw advised(error.cause());
    throw with_note(fmt::format("it is a key of {}", fmt::join(others, ", ")));
}

}  // namespace carom
