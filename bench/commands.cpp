// What a user waits for at the command line, from the start of the process to its end.
#include <fmt/core.h>

#include "app/shell.hpp"
#include "stepping.hpp"

namespace carom {
namespace {

using SceneText = std::string (*)(std::int64_t count);

std::string one_ball_scene(std::int64_t /*count*/) {
    return R"(world = { duration = 1 }
        colliders = [{ shape = "plane" }]
        particles = [{ position = [0, 1, 0], radius = 0.05 }])";
}

/// `count` particles in a hollow box of this width.
std::string boxed_scene(std::string_view world, double width, double height, std::int64_t count,
                        std::string_view keys) {
    return fmt::format(R"({0}
        [[colliders]]
        name = "box"
        shape = "box"
        hollow = true
        size = [{1}, {2}, {1}]
        [[particles]]
        fill = {{ min = [-{3}, -{4}, -{3}], max = [{3}, {4}, {3}] }}
        count = {5}
        {6}
        [[expect]]
        kind = "crush"
        count = 0)",
                       world, width, height, width / 2, height / 2, count, keys);
}

/// Rough grains that fall into a bed about 20 deep, for 240 steps.
std::string pile_scene(std::int64_t count) {
    return boxed_scene("world = { duration = 1 }\nmaterials.default = { restitution = 0.3, friction = 0.5 }",
                       sqrt(double(count)) * 0.0045, 0.7, count, "radius = [0.009, 0.011]");
}

/// Points that ignore each other and bounce about five times each, in 240 steps.
std::string bouncing_scene(std::int64_t count) {
    return boxed_scene("world = { duration = 1, particle_collisions = false }\nmaterials.default.restitution = 1", 1, 1,
                       count, "speed = 2.7");
}

/// Times a command line in a folder that holds s.toml, and whatever `preparation` has made of it.
void command(benchmark::State& state, SceneText scene, const char* preparation, const char* timed) {
    const Scratch folder;
    folder.write("s.toml", scene(state.range()));
    const auto run = [&](const char* line) {
        const Outcome outcome = shell(folder, line);
        if (outcome.status != 0) state.SkipWithError((outcome.out + outcome.err).c_str());
    };
    run(preparation);
    while (state.KeepRunning()) run(timed);
}

constexpr const char* record = "carom run s.toml --record a.carom";
constexpr const char* record_and_copy = "carom run s.toml --record a.carom && cp a.carom b.carom";
constexpr const char* log_events = "carom run s.toml --events a.csv";
constexpr const char* log_and_copy = "carom run s.toml --events a.csv && cp a.csv b.csv";
/// The worst case: to the step just before a snapshot.
constexpr const char* seek = "carom replay a.carom --from 0.999";

void briefly(benchmark::internal::Benchmark* entry) { entry->Arg(1)->Unit(benchmark::kMillisecond)->UseRealTime(); }

// Every time includes that of starting a shell.
BENCHMARK_CAPTURE(command, shell_alone, one_ball_scene, "", "")->Apply(briefly);
BENCHMARK_CAPTURE(command, one_ball, one_ball_scene, "", "carom run s.toml")->Apply(briefly);

BENCHMARK_CAPTURE(command, pile_run, pile_scene, "", "carom run s.toml")->Apply(at_two_sizes<10'000>);
BENCHMARK_CAPTURE(command, pile_log, pile_scene, "", log_events)->Apply(at_two_sizes<10'000>);
BENCHMARK_CAPTURE(command, pile_record, pile_scene, "", record)->Apply(at_two_sizes<10'000>);
BENCHMARK_CAPTURE(command, pile_seek, pile_scene, record, seek)->Apply(at_two_sizes<10'000>);
BENCHMARK_CAPTURE(command, pile_test, pile_scene, "", "carom test s.toml")->Apply(at_two_sizes<10'000>);

BENCHMARK_CAPTURE(command, points_run, bouncing_scene, "", "carom run s.toml")->Apply(at_two_sizes<50'000>);
BENCHMARK_CAPTURE(command, points_log, bouncing_scene, "", log_events)->Apply(at_two_sizes<50'000>);
BENCHMARK_CAPTURE(command, points_record, bouncing_scene, "", record)->Apply(at_two_sizes<50'000>);
BENCHMARK_CAPTURE(command, points_seek, bouncing_scene, record, seek)->Apply(at_two_sizes<50'000>);
BENCHMARK_CAPTURE(command, points_test, bouncing_scene, "", "carom test s.toml")->Apply(at_two_sizes<50'000>);
BENCHMARK_CAPTURE(command, points_test_golden, bouncing_scene, "carom test s.toml --update", "carom test s.toml")
    ->Apply(at_two_sizes<50'000>);
BENCHMARK_CAPTURE(command, points_diff_logs, bouncing_scene, log_and_copy, "carom diff a.csv b.csv")
    ->Apply(at_two_sizes<50'000>);
BENCHMARK_CAPTURE(command, points_diff_recordings, bouncing_scene, record_and_copy, "carom diff a.carom b.carom")
    ->Apply(at_two_sizes<50'000>);

}  // namespace
}  // namespace carom
