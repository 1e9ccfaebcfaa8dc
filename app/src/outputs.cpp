#include "app/src/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/src/measurement_summary.hpp"
#include "carom/check/wording.hpp"
#include "carom/io/names.hpp"
#include "carom/io/particle_table.hpp"

namespace carom::app {
namespace {

bool same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
    std::error_code error;
    if (std::filesystem::exists(a, error))
        return std::filesystem::is_regular_file(a, error) && std::filesystem::equivalent(a, b, error);
    const auto resolved = [&](const std::filesystem::path& path) {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
    };
    return resolved(a) == resolved(b) && !error;
}

std::uint64_t waiting_at_emitters(const World& world) {
    std::uint64_t waiting = 0;
    for (const EmitterState& state : world.emitter_states()) waiting += state.waiting;
    return waiting;
}

std::string summary_as_json(const World& world, const Series& series, const Timings& timings, std::string_view ending) {
    nlohmann::ordered_json counts;
    for (std::size_t kind = 0; kind < event_kind_names.size(); ++kind)
        counts[event_kind_names[kind]] = world.totals().events[kind];
    const nlohmann::ordered_json summary{{"steps", world.steps()},
                                         {"time", world.time()},
                                         {"particles", world.particle_count()},
                                         {"events", counts},
                                         {"escaped", world.totals().escaped},
                                         {"expired", world.totals().expired},
                                         {"waiting", waiting_at_emitters(world)},
                                         {"capped", world.totals().capped},
                                         {"pinned", world.totals().pinned},
                                         {"deepest_overlap", world.totals().deepest_overlap},
                                         {"measurements", measurements_as_json(series)},
                                         {"hash", fmt::format("{:016x}", world.hash())},
                                         {"ending", ending},
                                         {"load_seconds", timings.load_seconds},
                                         {"step_seconds", timings.step_seconds}};
    return summary.dump() + "\n";
}

std::string summary_as_text(const World& world, const Timings& timings, std::string_view ending) {
    const Totals& totals = world.totals();
    std::vector<std::string> counts;
    for (std::size_t kind = 0; kind < event_kind_names.size(); ++kind) {
        if (totals.events[kind] != 0)
            counts.push_back(fmt::format("{} {}", totals.events[kind], event_kind_names[kind]));
    }
    if (counts.empty()) counts.emplace_back("none");
    std::vector<std::string> particles{fmt::to_string(world.particle_count())};
    if (totals.escaped != 0) particles.push_back(fmt::format("{} more left the bounds", totals.escaped));
    if (totals.expired != 0) particles.push_back(fmt::format("{} more expired", totals.expired));
    const std::string overlap =
        totals.deepest_overlap > 0
            ? fmt::format("overlap    {:.1f}% of a radius at the deepest\n", 100 * totals.deepest_overlap)
            : "";
    return fmt::format(
        "simulated  {:g} s in {} ({})\n"
        "particles  {}\n"
        "events     {}\n"
        "{}"
        "hash       {:016x}\n"
        "took       {:.3f} s to load, {:.3f} s to step\n",
        world.time(), counted(world.steps(), "step"), ending, fmt::join(particles, ", "), fmt::join(counts, ", "),
        overlap, world.hash(), timings.load_seconds, timings.step_seconds);
}

void print_warnings(const World& world) {
    if (world.next_id() == 0)
        fmt::print(stderr, "warning: the run had no particles; add [[particles]] or [[emitters]]\n");
    if (const std::uint64_t crushed = world.totals()[EventKind::crush]; crushed != 0) {
        fmt::print(stderr, "warning: {} crushed and removed; `--events F.csv --kind crush` shows where\n",
                   counted(crushed, "particle"));
    }
    if (const std::uint64_t capped = world.totals().capped; capped != 0) {
        fmt::print(stderr,
                   "warning: {} needed more subdivision than is allowed, so overlaps may be deep; use a shorter dt\n",
                   counted(capped, "stage"));
    }
    if (const std::uint64_t pinned = world.totals().pinned; pinned != 0) {
        fmt::print(stderr, "warning: a particle made no progress between colliders, and was fixed to one, {}\n",
                   counted(pinned, "time"));
    }
    for (std::size_t id = 0; id < world.emitters().size(); ++id) {
        const std::uint64_t waiting = world.emitter_states()[id].waiting;
        if (waiting == 0) continue;
        const std::string& name = world.emitters()[id].name;
        fmt::print(stderr, "warning: emitter {} has had no room for {}; widen it, or lower its rate\n",
                   name.empty() ? fmt::format("#{}", id) : in_quotes(name), counted(waiting, "particle"));
    }
}

}  // namespace

void OutputOptions::declare(std::vector<Option>& options) {
    options.insert(options.end(),
                   {{"--events", &events, "Write every contact, with its true time; - is standard output", "F.csv"},
                    {"--state", &state, "Write the final particles, in a form that loads again", "F.csv"},
                    {"--state-materials", &state_materials, "Give the state file a column 'material'"},
                    {"--json", &json, "Print the summary as one JSON object"},
                    {"--threads", &threads, "Default: every core. The result does not depend on it", "N"},
                    {"--kind", &kinds, "Log only impact, rest, leave, absorb, cross or crush; repeatable", "KIND"},
                    {"--particle", &particle, "Log only this particle's events", "ID|NAME"},
                    {"--collider,--other", &other, "Log only events with this collider or second particle", "NAME|ID"},
                    {"--after", &after, "Log only from this time", "T"},
                    {"--before", &before, "Log only up to this time", "T"},
                    {"--min-speed", &min_speed, "Log only events at least this fast", "V"}});
    results.declare(options);
}

std::vector<std::string> OutputOptions::files() const {
    return {events, state, results.measurements, results.maps, results.vtk, results.xyz};
}

EventFilter OutputOptions::filter(const Scene& scene) const {
    EventFilter chosen{
        .after = after.value_or(-infinity), .before = before.value_or(infinity), .min_speed = min_speed.value_or(0)};
    if (!(chosen.after <= chosen.before)) throw Error("--after and --before must be times, in that order");
    if (!(chosen.min_speed >= 0)) throw Error("--min-speed must be 0 or more");
    if (!kinds.empty()) chosen.kinds = 0;
    for (const std::string& kind : kinds) {
        const auto* found = std::ranges::find(event_kind_names, kind);
        if (found == event_kind_names.end())
            throw Error("--kind cannot be " + in_quotes(kind) + suggestion(kind, event_kind_names));
        chosen.kinds |= EventFilter::bit(EventKind(found - event_kind_names.begin()));
    }
    if (particle.empty() && other.empty()) return chosen;
    const Names names = names_of(scene);
    if (!particle.empty()) chosen.particle = blame({"--particle"}, [&] { return names.participant(particle, false); });
    if (!other.empty()) chosen.other = blame({"--collider"}, [&] { return names.participant(other, true); });
    return chosen;
}

void refuse_clashes(std::span<const std::string> outputs, std::span<const std::filesystem::path> inputs) {
    for (auto output = outputs.begin(); output != outputs.end(); ++output) {
        if (output->empty()) continue;
        const auto clashes = [&](const std::filesystem::path& path) {
            return !path.empty() && same_file(*output, path);
        };
        if (std::ranges::any_of(inputs, clashes))
            throw InputError({*output}, "this run reads that file, so it will not replace it; choose another name");
        if (std::any_of(outputs.begin(), output, clashes))
            throw InputError({*output}, "two outputs cannot share one file");
    }
}

void print_load_warnings(const Run& run) {
    for (const std::string& warning : run.warnings()) fmt::print(stderr, "warning: {}\n", warning);
}

Outputs::Outputs(const OutputOptions& options, const EventFilter& filter, const Run& run)
    : options_(options), filter_(filter), results_(options.results, run) {
    if (options.state_materials && options.state.empty()) throw Error("--state-materials needs --state");
    if (!options.events.empty()) log_.emplace(events_file_.emplace(options.events), run.world().workers());
    if (!options.state.empty()) state_file_.emplace(options.state);
}

void Outputs::observe(const Run& run) {
    results_.observe(run.world());
    if (!log_) return;
    if (filter_ == EventFilter{}) return log_->write(run.events(), run.world().colliders());
    selected_.clear();
    std::ranges::copy_if(run.events(), std::back_inserter(selected_),
                         [&](const Event& event) { return filter_.matches(event, run.named_sets()); });
    log_->write(selected_, run.world().colliders());
}

void Outputs::finish(const Run& run, const Timings& timings, std::string_view ending, OutputGroup group) {
    const World& world = run.world();
    std::FILE* stream = is_stdout(events_file_) || is_stdout(state_file_) || results_.use_stdout() ? stderr : stdout;

    if (state_file_) write_state(*state_file_, world, world.workers(), options_.state_materials);
    if (events_file_) group.add(*events_file_);
    if (state_file_) group.add(*state_file_);
    results_.finish(world, group);
    group.commit();

    fmt::print(stream, "{}",
               options_.json ? summary_as_json(world, results_.series(), timings, ending)
                             : summary_as_text(world, timings, ending) + measurements_as_text(results_.series(), 11));
    std::fflush(stream);
    print_warnings(world);
}

}  // namespace carom::app
