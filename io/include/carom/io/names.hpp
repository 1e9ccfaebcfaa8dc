#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "carom/io/event_filter.hpp"

namespace carom {

struct Scene;

/// The names of one kind of thing in a scene.
class NameList {
public:
    explicit NameList(std::string_view kind) : kind_(kind) {}

    void add(const std::string& name, std::uint32_t id) { ids_.emplace(name, id); }
    [[nodiscard]] std::optional<std::uint32_t> find(std::string_view name) const;
    /// If the name is unknown, this throws an `Error` that suggests the nearest one.
    [[nodiscard]] std::uint32_t id(std::string_view name) const;
    [[nodiscard]] std::vector<std::string_view> all() const;

private:
    std::string_view kind_;
    std::map<std::string, std::uint32_t, std::less<>> ids_;
};

/// Turns the names that users write into ids.
struct Names {
    NameList materials{"material"}, colliders{"collider"}, emitters{"emitter"}, named_sets{"particle"};
    NameList clumps{"clump"};
    NameList quantities{"measured quantity"};  ///< By their places in `quantities_of`.

    /// A particle's id in digits, the name of a `[[particles]]` table or, if allowed, a collider's name.
    [[nodiscard]] Participant participant(std::string_view word, bool may_be_collider) const;
};

[[nodiscard]] Names names_of(const Scene& scene);

/// What is wrong with this as the name of a collider, emitter or particle table. Empty if it is a valid name.
[[nodiscard]] std::optional<std::string_view> fault_in_name(std::string_view name);

}  // namespace carom
