#include "carom/check/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "carom/io/letters.hpp"

namespace carom {
namespace {

std::string with_unit(std::string text, std::string_view unit) {
    return unit.empty() ? std::move(text) : fmt::format("{} {}", text, unit);
}

}  // namespace

std::string words_for(const Vec3d& value, int digits) {
    const Vec3d shown = value + Vec3d{};  // Without -0.
    return fmt::format("({:.{}g}, {:.{}g}, {:.{}g})", shown.x, digits, shown.y, digits, shown.z, digits);
}

std::string words_for(const Interval& interval, std::string_view unit) {
    const auto [low, high, nominal] = interval;
    if (low == high) return with_unit(fmt::format("{}", low), unit);
    if (nominal) return with_unit(fmt::format("{} +/- {:.3g}", *nominal, (high - low) / 2), unit);
    if (high == infinity) return with_unit(fmt::format("at least {}", low), unit);
    if (low == -infinity) return with_unit(fmt::format("at most {}", high), unit);
    return with_unit(fmt::format("from {} to {}", low, high), unit);
}

std::string words_for(const Vicinity& vicinity, std::string_view unit) {
    return with_unit(fmt::format("{} +/- {:.3g}", words_for(vicinity.nominal, 10), vicinity.tolerance), unit);
}

std::string words_for(const Participant& participant, const Scene& scene) {
    switch (participant.kind) {
        case Participant::Kind::particle:
            return fmt::format("particle {}", participant.id);
        case Participant::Kind::named_set:
            return in_quotes(scene.named_sets.at(participant.id));
        case Participant::Kind::collider:
            return in_quotes(collider_label(scene.colliders, participant.id));
        case Participant::Kind::anything:
            break;
    }
    return "any particle";
}

std::string words_for(const EventFilter& filter, const Scene& scene) {
    std::string text;
    for (std::size_t kind = 0; kind < event_kind_names.size() && filter.kinds != EventFilter::all_kinds; ++kind) {
        if ((filter.kinds & EventFilter::bit(EventKind(kind))) == 0) continue;
        text += fmt::format("{}{}", text.empty() ? "" : " or ", event_kind_names[kind]);
    }
    if (text.empty()) text = "event";
    if (filter.particle != Participant{}) text += " of " + words_for(filter.particle, scene);
    if (filter.other != Participant{}) text += " with " + words_for(filter.other, scene);
    if (filter.after > -infinity) text += fmt::format(" after {} s", filter.after);
    if (filter.before < infinity) text += fmt::format(" before {} s", filter.before);
    if (filter.min_speed > 0) text += fmt::format(" at {} m/s or more", filter.min_speed);
    return text;
}

std::string contact_in_words(const NamedEvent& event) {
    return fmt::format("{} of particle {} with {}", name_of(event.kind), event.particle,
                       event.pair ? fmt::format("particle {}", event.other) : in_quotes(event.collider));
}

std::string event_in_words(const NamedEvent& event) {
    return fmt::format("{:.9g} s: {}{}, point {}, normal {}, speed {:.7g}, impulse {:.7g}", event.time,
                       contact_in_words(event),
                       event.feature == no_feature ? "" : fmt::format(" (triangle {})", event.feature),
                       words_for(event.point, 5), words_for(event.normal, 4), event.speed, event.impulse);
}

std::string counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shell_word(std::string_view text) {
    const auto is_plain = [](char letter) {
        return is_digit(letter) || (lower(letter) >= 'a' && lower(letter) <= 'z') ||
               std::string_view("_-./=,:+@").find(letter) != std::string_view::npos;
    };
    if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
    std::string word = "'";
    for (const char letter : text) word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    return word + "'";
}

}  // namespace carom
