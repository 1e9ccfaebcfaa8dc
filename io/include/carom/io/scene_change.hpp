#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "carom/io/action.hpp"
#include "carom/io/names.hpp"

// Reads pieces of TOML that a program has made from a user's arguments, with the keys and the checks of a scene file.
// A line of such a text would mean nothing to the user, so an `Error` from here gives none.
namespace carom {

/// What a change to a running world may refer to.
struct ChangeContext {
    Names& names;
    const WorldSettings& settings;
    std::span<const Collider> colliders;
    bool z_up = false;
    std::shared_ptr<const Mesh> mesh{};  ///< If given, it stands in for a new collider's `file`.
};

struct Change {
    Action action;
    std::vector<std::string> warnings;
};

/// The text has one table: an `action` as in the script, a new `collider` or `emitter`, or the `move` of a collider to
/// a pose. No name is added to the context.
[[nodiscard]] Change parse_change(std::string_view text, const ChangeContext& context);

/// The text has one table, `events`, with the keys of an event filter.
[[nodiscard]] EventFilter parse_event_filter(std::string_view text, Names& names);

}  // namespace carom
