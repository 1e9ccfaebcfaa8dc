#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "carom/sim/error.hpp"

namespace carom {

/// Somewhere in a file. Lines and columns count from 1, and are 0 where there is none to blame.
struct Place {
    std::string file{};
    std::uint64_t line = 0;
    std::uint32_t column = 0;

    bool operator==(const Place&) const = default;
};

/// "FILE:LINE:COLUMN", as far as those are known.
[[nodiscard]] std::string to_string(const Place& place);

/// A fault in a user's file. Its message is "FILE:LINE:COLUMN: cause".
class InputError : public Error {
public:
    InputError(Place place, std::string cause, std::span<const std::string_view> choices = {});

    [[nodiscard]] const Place& place() const { return place_; }
    [[nodiscard]] const std::string& cause() const { return cause_; }
    /// For an unknown key or word, all that could have stood there.
    [[nodiscard]] const std::vector<std::string>& choices() const { return choices_; }

private:
    Place place_;
    std::string cause_;
    std::vector<std::string> choices_;
};

/// Users' text as a message shows it: in single quotes, cut short if long, with control characters made visible.
[[nodiscard]] std::string in_quotes(std::string_view text);

/// How many letters must be added, dropped, changed or swapped to turn one word into the other, ignoring case.
[[nodiscard]] std::size_t typing_distance(std::string_view a, std::string_view b);

/// The name that `word` is most likely a slip for, if any is close.
[[nodiscard]] std::optional<std::string_view> nearest_name(std::string_view word,
                                                           std::span<const std::string_view> names);

/// Ends a message about an unknown word: "; did you mean 'radius'?" if a name is close, else
/// "; expected one of 'a', 'b'" if the names are few, else nothing.
[[nodiscard]] std::string suggestion(std::string_view word, std::span<const std::string_view> names);

}  // namespace carom
