#include "app/src/viewer/film.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "carom/io/input_error.hpp"
#include "carom/io/letters.hpp"

namespace carom::app {
namespace {

struct VideoFormat {
    std::string_view extension;
    std::string_view container;  ///< As ffmpeg names it.
};

constexpr std::array<VideoFormat, 5> video_formats{
    {{".mp4", "mp4"}, {".webm", "webm"}, {".gif", "gif"}, {".mkv", "matroska"}, {".mov", "mov"}}};

/// A GIF needs a palette of its own.
constexpr const char* gif_filter = "split[a][b];[a]palettegen[p];[b][p]paletteuse";
/// Most players need this pixel format, which needs even sides. Unless the file names its colour space, each player
/// guesses one from the picture's size. The pictures are sRGB, which has the primaries of BT.709.
constexpr const char* yuv_filter =
    "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:out_range=tv,format=yuv420p,"
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv";

/// Where a file's name has a counter such as "%04d".
struct Counter {
    std::size_t start = 0, length = 0, digits = 0;
};

std::optional<Counter> counter_in(const std::string& name) {
    const std::size_t start = name.rfind('%');
    if (start == std::string::npos) return std::nullopt;
    const std::size_t end = name.find_first_not_of("0123456789", start + 1);
    if (end == std::string::npos || name[end] != 'd') return std::nullopt;
    return Counter{start, end + 1 - start, end > start + 1 ? std::size_t(name[end - 1] - '0') : 0};
}

}  // namespace

Film::Film(std::filesystem::path name, render::Size size, double frame_rate) : name_(std::move(name)) {
    const std::string extension = lowered(name_.extension().string());
    const auto* video = std::ranges::find(video_formats, extension, &VideoFormat::extension);
    if (video != video_formats.end()) {
        start_ffmpeg(video->container, size, frame_rate);
    } else if (extension == ".png" || name_ == "-") {
        still_ = !counter_in(name_.filename().string());
        file_.emplace(still_ ? name_ : numbered_name());
    } else {
        throw InputError({name_.string()}, "--output must end in .png, .mp4, .webm, .gif, .mkv or .mov");
    }
}

Film::~Film() {
    if (ffmpeg_ != 0) static_cast<void>(wait_for_ffmpeg());
}

std::filesystem::path Film::numbered_name() const {
    std::string name = name_.filename().string();
    const Counter counter = *counter_in(name);
    return name_.parent_path() /
           name.replace(counter.start, counter.length, fmt::format("{:0{}}", count_, counter.digits));
}

void Film::start_ffmpeg(std::string_view container, render::Size size, double frame_rate) {
    const std::filesystem::path& draft = file_.emplace(name_).draft_path();
    std::vector<std::string> words{"ffmpeg", "-loglevel", "error", "-y", "-f", "rawvideo", "-pixel_format", "rgb24"};
    words.insert(words.end(), {"-video_size", fmt::format("{}x{}", size.width, size.height)});
    words.insert(words.end(), {"-framerate", fmt::format("{}", frame_rate), "-i", "-"});
    words.insert(words.end(), {"-vf", container == "gif" ? gif_filter : yuv_filter});
    words.insert(words.end(), {"-f", std::string(container), "file:" + draft.string()});
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error(fmt::format("cannot start ffmpeg: {}", std::strerror(errno)));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    const int fault = posix_spawnp(&ffmpeg_, "ffmpeg", &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    if (fault != 0) {
        close(ends[1]);
        throw Error(
            fmt::format("a video needs ffmpeg, which did not start: {}. Install it, or write pictures with "
                        "--output frame_%04d.png",
                        std::strerror(fault)));
    }
    pipe_ = fdopen(ends[1], "w");
}

bool Film::wait_for_ffmpeg() {
    const bool flushed = std::fclose(pipe_) == 0;
    int outcome = 0;
    return waitpid(std::exchange(ffmpeg_, 0), &outcome, 0) > 0 && outcome == 0 && flushed;
}

void Film::add(const render::Image& image) {
    if (ffmpeg_ != 0) {
        if (std::fwrite(image.pixels.data(), sizeof(Colour), image.pixels.size(), pipe_) == image.pixels.size()) return;
        throw InputError({name_.string()}, "ffmpeg stopped early");
    }
    if (count_ > 0) file_.emplace(numbered_name());
    file_->write(render::encode_png(image));
    file_->commit();
    ++count_;
}

void Film::finish() {
    if (ffmpeg_ == 0) return;
    if (!wait_for_ffmpeg()) throw InputError({name_.string()}, "ffmpeg could not make the video");
    file_->commit();
}

}  // namespace carom::app
