#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "carom/io/event_table.hpp"
#include "carom/io/scene.hpp"

// The words that reports use for events and values. The comments give examples.
namespace carom {

/// "(0, 1.5, 0)", to this many significant digits.
[[nodiscard]] std::string words_for(const Vec3d& value, int digits = 7);
/// "0.44 +/- 0.0001 s", "from 2 to 5" or "at least 3".
[[nodiscard]] std::string words_for(const Interval& interval, std::string_view unit = "");
[[nodiscard]] std::string words_for(const Vicinity& vicinity, std::string_view unit = "");

/// "particle 3", "'floor'" or "any particle".
[[nodiscard]] std::string words_for(const Participant& participant, const Scene& scene);
/// "impact of particle 0 with 'floor' after 0.5 s".
[[nodiscard]] std::string words_for(const EventFilter& filter, const Scene& scene);

/// "impact of particle 0 with 'floor'".
[[nodiscard]] std::string contact_in_words(const NamedEvent& event);
/// The contact with its time and all its values, on one line.
[[nodiscard]] std::string event_in_words(const NamedEvent& event);

/// "1 scene" or "3 scenes".
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun);

/// The text as one word of a shell command.
[[nodiscard]] std::string shell_word(std::string_view text);

}  // namespace carom
