#include <memory>

#include "app/src/command.hpp"
#include "app/src/timeline/opening.hpp"
#include "app/src/viewer/interface.hpp"

namespace carom::app {
namespace {

struct ViewOptions {
    std::string input, other;
    std::optional<double> time, particle;
    bool paused = false;
    std::vector<std::string> overrides;
    unsigned threads = 0, megabytes = unsigned(TimelineOptions{}.memory >> 20U);
};

int view(const ViewOptions& options) {
    if (options.megabytes == 0) throw Error("--memory must be 1 or more");
    std::optional<ParticleId> selected;
    if (options.particle) {
        if (!(*options.particle >= 0 && *options.particle <= ~ParticleId{0}))
            throw Error("--select needs a particle's id");
        selected = ParticleId(*options.particle);
    }

    const TimelineOptions timeline{options.threads, std::size_t{options.megabytes} << 20U};
    auto player = std::make_unique<Player>(Document(options.input, options.overrides, timeline), timeline);
    player->play(!options.paused && !options.time && !options.input.empty());
    if (!options.other.empty()) player->overlay(options.other);
    if (options.time) player->seek(checked_time(player->document().timeline(), options.time, "--time"));
    show_window(std::move(player), selected);
    return status::success;
}

}  // namespace

Command view_command() {
    const auto options = std::make_shared<ViewOptions>();
    return {.name = "view",
            .summary = "Open the viewer, to play, scrub, question and edit; F1 lists its keys",
            .examples = {"carom view", "carom view scenes/galton_board.toml",
                         "carom view scenes/bouncing_ball.toml --time 0.44 --select 0",
                         "carom view before.carom after.carom"},
            .options = {{"SCENE", &options->input, "A scene, a recording or a mesh; with none, the gallery"},
                        {"OTHER", &options->other,
                         "A second run to overlay; two recordings open at their first difference"},
                        {"--time", &options->time, "Open paused at this time", "T"},
                        {"--select", &options->particle, "Select this particle", "ID"},
                        {"--paused", &options->paused, "Wait at the start"},
                        {"--set", &options->overrides, "Override one scene value; repeatable", "PATH=VALUE"},
                        {"--threads", &options->threads, "Default: every core", "N"},
                        {"--memory", &options->megabytes, "For checkpoints and events; default 768", "MiB"}},
            .action = [options] { return view(*options); }};
}

}  // namespace carom::app
