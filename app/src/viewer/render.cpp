#include <backends/imgui_impl_opengl3.h>
#include <fmt/core.h>

#include <charconv>
#include <memory>

#include "app/src/command.hpp"
#include "app/src/player/player.hpp"
#include "app/src/progress.hpp"
#include "app/src/timeline/opening.hpp"
#include "app/src/viewer/film.hpp"
#include "app/src/viewer/legend.hpp"
#include "carom/render/headless.hpp"
#include "carom/render/renderer.hpp"

namespace carom::app {
namespace {

struct RenderOptions {
    std::string input, output, size = "1280x720", colour_by, map, see_through, clip;
    std::optional<double> time, until, speed, fps;
    bool forces = false, clump_meshes = false, wireframe = false, orthographic = false, no_legend = false;
    std::vector<std::string> overrides;
    TimelineOptions timeline{.memory = std::size_t{256} << 20U};

    [[nodiscard]] double frame_rate() const { return fps.value_or(30); }
};

constexpr int longest_side = 8192;
constexpr double most_frames = 1e6;

template <typename Number>
bool read_whole(std::string_view text, Number& number) {
    const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
    return fault == std::errc{} && end == text.data() + text.size();
}

render::Size parse_size(std::string_view text) {
    render::Size size;
    const std::size_t cross = text.find_first_of("xX");
    const bool read = cross != std::string_view::npos && read_whole(text.substr(0, cross), size.width) &&
                      read_whole(text.substr(cross + 1), size.height);
    if (read && std::min(size.width, size.height) > 0 && std::max(size.width, size.height) <= longest_side) return size;
    throw Error(
        fmt::format("--size must be like 1280x720, with no side over {}, not {}", longest_side, in_quotes(text)));
}

/// "z<0.1" keeps what lies below z = 0.1.
render::Clip parse_clip(std::string_view text) {
    render::Clip clip;
    const bool read = text.size() > 2 && text[0] >= 'x' && text[0] <= 'z' && (text[1] == '<' || text[1] == '>') &&
                      read_whole(text.substr(2), clip.position) && std::isfinite(clip.position);
    if (!read) throw Error("--clip must name the side to keep, like 'z<0' or 'x>1.5', not " + in_quotes(text));
    return {text[0] - 'x', clip.position, text[1] == '>'};
}

template <typename Enum>
void parse_word(const char* option, const std::string& word, std::span<const std::string_view> words, Enum& value) {
    if (word.empty()) return;
    const auto found = std::ranges::find(words, word);
    if (found == words.end())
        throw Error(fmt::format("{} cannot be {}{}", option, in_quotes(word), suggestion(word, words)));
    value = Enum(found - words.begin());
}

render::Style chosen_style(render::Style style, const RenderOptions& options) {
    parse_word("--colour-by", options.colour_by, colour_by_names, style.colour_by);
    parse_word("--map", options.map, map_quantity_names, style.map);
    parse_word("--see-through", options.see_through, render::see_through_names, style.see_through);
    if (!options.clip.empty()) style.clip = parse_clip(options.clip);
    style.forces = options.forces;
    style.clump_meshes = options.clump_meshes;
    style.wireframe = options.wireframe;
    return style;
}

std::vector<double> frame_times(const Timeline& timeline, const Film& film, const RenderOptions& options) {
    const double from = checked_time(timeline, options.time, "--time");
    if (film.is_still()) {
        if (options.until || options.speed)
            throw Error("--until and --speed need an --output like F.mp4 or F_%04d.png");
        return {from};
    }
    const double until = options.until ? checked_time(timeline, options.until, "--until") : timeline.end();
    const double interval = options.speed.value_or(speed_for(timeline)) / options.frame_rate();
    if (!(interval > 0 && interval < infinity)) throw Error("--speed must be greater than 0");
    if (until < from) throw Error(fmt::format("--time is after the last frame, at {:g} s", until));
    const double count = std::floor((until - from) / interval + 1e-6) + 1;
    if (!(count <= most_frames)) throw Error("that would be over a million frames; give an earlier --until");

    std::vector<double> times(static_cast<std::size_t>(count));
    for (std::size_t frame = 0; frame < times.size(); ++frame)
        times[frame] = min(from + double(frame) * interval, until);
    return times;
}

void warn_of_unused_options(const RenderOptions& options, const Scene& scene, const Film& film) {
    if (options.fps && film.is_still()) warn("--fps has no effect on a single picture");
    if (!options.colour_by.empty() && options.forces) warn("--colour-by has no effect with --forces");
    const auto has_mesh = [](const Clump& clump) { return clump.mesh != nullptr; };
    if (options.clump_meshes && std::ranges::none_of(scene.settings.clumps, has_mesh))
        warn("--clump-meshes has no effect without a clump that has a mesh");
    if (!options.map.empty() && std::ranges::count(scene.measurements, Measurement::Kind::map, &Measurement::kind) == 0)
        warn("--map has no effect without a [[measurements]] table with kind = \"map\"");
}

/// Takes pictures with no window.
class OffscreenRenderer {
public:
    [[nodiscard]] render::Image render_image(const std::shared_ptr<const render::Frame>& frame,
                                             const render::DrawSettings& settings, bool legend) {
        renderer_.load(frame);
        renderer_.draw(settings);
        if (legend) add_legend(*frame, settings);
        return render::read_image(settings.size);
    }

private:
    void add_legend(const render::Frame& frame, const render::DrawSettings& settings) {
        theme_.rescale(float(settings.dot_size), 1);
        ImGui::GetIO().DisplaySize = {float(settings.size.width), float(settings.size.height)};
        ImGui::NewFrame();
        draw_legends(*ImGui::GetForegroundDrawList(), {{0, 0}, ImGui::GetIO().DisplaySize}, frame,
                     settings.style.background);
        ImGui::Render();
        ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
    }

    render::HeadlessContext context_;
    render::Renderer renderer_;
    Theme theme_;
};

int render_film(const RenderOptions& options) {
    if (!(options.frame_rate() > 0 && options.frame_rate() <= 1000))
        throw Error("--fps must be above 0 and at most 1000");
    const render::Size size = parse_size(options.size);
    Timeline timeline(open_session(options.input, options.overrides), options.timeline);
    const Look& look = timeline.session().scene->look;
    const Instant first = timeline.instant();
    render::Composer composer(first, *timeline.session().scene, expected_particle_bounds(timeline, first));

    render::DrawSettings settings{.camera = render::camera_for(look, composer.view_bounds(), size),
                                  .style = chosen_style(render::style_for(look, first), options),
                                  .size = size,
                                  .dot_size = max(1.0, std::min(size.width, size.height) / 720.0)};
    settings.camera.orthographic |= options.orthographic;
    timeline.set_extras(extras_for(settings.style));

    Film film(options.output, size, options.frame_rate());
    const std::vector<double> times = frame_times(timeline, film, options);
    for (const std::string& warning : timeline.warnings()) warn(warning);
    warn_of_unused_options(options, *timeline.session().scene, film);
    OffscreenRenderer offscreen;
    catch_interrupts();
    ProgressBar progress(timeline.session().first_step(), steps_in(times.back(), timeline.dt()), timeline.dt());
    for (const double time : times) {
        for (bool there = false; !there && !interrupted();) {
            there = timeline.reach(time, Clock::now() + std::chrono::milliseconds(100));
            progress.show(steps_in(timeline.time(), timeline.dt()));
        }
        if (interrupted()) return status::interrupted;
        film.add(offscreen.render_image(composer.compose(timeline.instant(), settings.style, settings.camera.target),
                                        settings, !options.no_legend));
        if (!options.until && time >= timeline.end()) break;  // The script has stopped the run.
    }
    film.finish();
    return status::success;
}

}  // namespace

Command render_command() {
    const auto options = std::make_shared<RenderOptions>();
    return {
        .name = "render",
        .summary = "Draw the viewer's picture with no display: a PNG, numbered frames or a video",
        .examples = {"carom render scenes/galton_board.toml --time 4 --output board.png",
                     "carom render scenes/hopper.toml --time 1 --forces --clip 'z<0' --output chains.png",
                     "carom render run.carom --time 1 --until 2 --speed 0.25 --output slow.mp4",
                     "carom render scenes/drum.toml --output frames/drum_%04d.png"},
        .options = {{"SCENE", &options->input, "A scene (.toml) or a recording (.carom)", "", true},
                    {"-o,--output", &options->output, "F.png, F_%04d.png, or F.mp4 (also .webm, .gif, .mkv, .mov)", "F",
                     true},
                    {"--time", &options->time, "Of the picture, or the first frame; default the start", "T"},
                    {"--until", &options->until, "Of the last frame; default the end", "T"},
                    {"--fps", &options->fps, "Frames a second; default 30", "R"},
                    {"--speed", &options->speed, "Simulated seconds a second of video; default as in the viewer", "S"},
                    {"--size", &options->size, "In pixels; default 1280x720", "WxH"},
                    {"--colour-by,--color-by", &options->colour_by, "speed, material, size, id or load", "WHAT"},
                    {"--map", &options->map, "hits, impulse, pressure, mass, impact_wear or sliding_wear", "WHAT"},
                    {"--see-through", &options->see_through, "containers (the default), everything or nothing", "WHAT"},
                    {"--clip", &options->clip, "Keep only one side of a plane, as in 'z<0'", "SIDE"},
                    {"--forces", &options->forces, "Show force chains"},
                    {"--clump-meshes", &options->clump_meshes, "Draw clumps as their meshes, not as their spheres"},
                    {"--wireframe", &options->wireframe, "Show the colliders' triangles"},
                    {"--orthographic", &options->orthographic, "Draw without perspective"},
                    {"--no-legend", &options->no_legend, "Leave out the legend"},
                    {"--set", &options->overrides, "Override one scene value, as in view.trails=1; repeatable",
                     "PATH=VALUE"},
                    {"--threads", &options->timeline.threads, "Default: every core", "N"}},
        .action = [options] { return render_film(*options); }};
}

}  // namespace carom::app
