#include <fmt/core.h>

#include <memory>

#include "app/src/command.hpp"
#include "app/src/timeline/opening.hpp"
#include "app/src/timeline/timeline.hpp"
#include "carom/check/derivation.hpp"
#include "carom/check/wording.hpp"
#include "carom/io/names.hpp"

namespace carom::app {
namespace {

struct ExplainOptions {
    std::string input, particle = "0", other;
    std::optional<double> time;
    unsigned contact = 0;
    std::vector<std::string> overrides;
    TimelineOptions timeline{.memory = std::size_t{256} << 20U};
};

/// A named table of particles stands for its first.
Participant participant_named(const std::string& word, bool may_be_collider, const Timeline& timeline,
                              const Instant& instant) {
    const Participant participant = names_of(*timeline.session().scene).participant(word, may_be_collider);
    return participant.kind == Participant::Kind::named_set
               ? Participant{Participant::Kind::particle, instant.named_sets[participant.id].first}
               : participant;
}

std::optional<Event> nth_contact(Timeline& timeline, const EventFilter& filter, double from, unsigned count) {
    std::optional<Event> found = timeline.find_next(filter, std::nextafter(from, -infinity)).event;
    while (found && --count > 0) found = timeline.find_next(filter, found->time).event;
    return found;
}

void print_derivation(const Derivation& derivation) {
    for (const auto& [title, lines] : derivation.sections) {
        fmt::print("\n{}\n", title);
        for (const auto& [name, value] : lines) fmt::print("  {:<24}{}\n", name, value);
    }
    fmt::print("\n{}\n", derivation.verdict);
}

int explain_contact(const ExplainOptions& options) {
    Timeline timeline(open_session(options.input, options.overrides), options.timeline);
    for (const std::string& warning : timeline.warnings()) warn(warning);
    const double time = checked_time(timeline, options.time, "--time");
    timeline.reach(time);
    const Instant asked = timeline.instant();
    const Participant particle = participant_named(options.particle, false, timeline, asked);
    const Participant other =
        options.other.empty() ? Participant{} : participant_named(options.other, true, timeline, asked);

    std::optional<Event> event;
    if (options.contact > 0 || !options.time) {
        const EventFilter filter{~EventFilter::bit(EventKind::leave), particle, other};
        event = nth_contact(timeline, filter, time, std::max(options.contact, 1U));
        if (!event && options.contact > 0) {
            throw Error(
                fmt::format("particle {} does not make {}", particle.id, counted(options.contact, "such contact")));
        }
        if (!event) fmt::print("It makes no such contact. This is its first step; --time chooses another.\n\n");
    }

    timeline.set_extras({.watched = particle.id});
    timeline.reach(event ? event->time : time);
    const Instant instant = timeline.instant();
    const Derivation derivation = ContactExplainer(9).derive(instant, particle.id, other);

    const std::vector<Collider>& colliders = instant.scenery->colliders;
    const std::string against = derivation.other.kind == Participant::Kind::collider
                                    ? in_quotes(collider_label(colliders, derivation.other.id))
                                    : words_for(derivation.other, *timeline.session().scene);
    fmt::print("Particle {}{} at {:.9g} s, in step {}\n", particle.id,
               derivation.other == Participant{} ? "" : " against " + against, instant.time,
               steps_in(instant.time, timeline.dt()));
    print_derivation(derivation);
    if (event) fmt::print("Logged: {}\n", event_in_words(named(*event, colliders)));
    return status::success;
}

}  // namespace

Command explain_command() {
    const auto options = std::make_shared<ExplainOptions>();
    return {
        .name = "explain",
        .summary = "Show the derivation of a hit or a miss, as the viewer's inspector does",
        .examples = {"carom explain scenes/bouncing_ball.toml",
                     "carom explain scenes/galton_board.toml --particle 12 --contact 3",
                     "carom explain run.carom --particle 7 --other floor --time 1.25"},
        .options = {{"SCENE", &options->input, "A scene (.toml) or a recording (.carom)", "", true},
                    {"--particle", &options->particle, "Its id, or its table's name; default 0", "ID"},
                    {"--other,--collider", &options->other, "A collider or a particle; default whatever it meets",
                     "NAME"},
                    {"--time", &options->time, "The instant to explain; default that of the first contact", "T"},
                    {"--contact", &options->contact, "Go on to the Nth contact from that time, or from the start", "N"},
                    {"--set", &options->overrides, "Override one scene value; repeatable", "PATH=VALUE"},
                    {"--threads", &options->timeline.threads, "Default: every core", "N"}},
        .action = [options] { return explain_contact(*options); }};
}

}  // namespace carom::app
