#include "carom/io/names.hpp"

#include <fmt/format.h>

#include <charconv>

#include "carom/io/letters.hpp"
#include "carom/io/scene.hpp"

namespace carom {
namespace {

bool is_all_digits(std::string_view word) { return !word.empty() && std::ranges::all_of(word, is_digit); }

template <typename Named>
void add_names(NameList& list, const std::vector<Named>& things) {
    for (std::uint32_t id = 0; id < things.size(); ++id) {
        if (!things[id].name.empty()) list.add(things[id].name, id);
    }
}

}  // namespace

std::optional<std::uint32_t> NameList::find(std::string_view name) const {
    const auto found = ids_.find(name);
    if (found == ids_.end()) return std::nullopt;
    return found->second;
}

std::vector<std::string_view> NameList::all() const {
    std::vector<std::string_view> names;
    names.reserve(ids_.size());
    for (const auto& [name, id] : ids_) names.push_back(name);
    return names;
}

std::uint32_t NameList::id(std::string_view name) const {
    if (const auto found = find(name)) return *found;
    throw Error(fmt::format("no {} is named {}{}", kind_, in_quotes(name), suggestion(name, all())));
}

Participant Names::participant(std::string_view word, bool may_be_collider) const {
    if (is_all_digits(word)) {
        ParticleId id = 0;
        if (std::from_chars(word.begin(), word.end(), id).ec != std::errc())
            throw Error("no particle has the id " + in_quotes(word));
        return {Participant::Kind::particle, id};
    }
    if (!may_be_collider) return {Participant::Kind::named_set, named_sets.id(word)};
    if (const auto collider = colliders.find(word)) return {Participant::Kind::collider, *collider};
    if (const auto named_set = named_sets.find(word)) return {Participant::Kind::named_set, *named_set};

    std::vector<std::string_view> known = colliders.all();
    for (const std::string_view name : named_sets.all()) known.push_back(name);
    throw Error("no collider or particle is named " + in_quotes(word) + suggestion(word, known));
}

Names names_of(const Scene& scene) {
    Names names;
    add_names(names.materials, scene.settings.materials);
    add_names(names.clumps, scene.settings.clumps);
    add_names(names.colliders, scene.colliders);
    add_names(names.emitters, scene.emitters);
    for (std::uint32_t id = 0; id < scene.named_sets.size(); ++id) names.named_sets.add(scene.named_sets[id], id);
    add_names(names.quantities, quantities_of(scene.measurements, scene.colliders));
    return names;
}

std::optional<std::string_view> fault_in_name(std::string_view name) {
    if (name.empty()) return "must not be empty";
    if (trimmed(name) != name) return "must not start or end with a space";
    if (is_all_digits(name)) return "must not be all digits, as those are particle ids";
    if (name.front() == '#' && is_all_digits(name.substr(1)))
        return "must not be '#' and digits, which logs use for a collider with no name";
    if (name.find_first_of("=+-@") == 0) return "must not start with =, +, - or @, as a spreadsheet would run it";
    if (std::ranges::any_of(name, [](unsigned char letter) { return letter < ' '; }))
        return "must not hold control characters";
    return std::nullopt;
}

}  // namespace carom
