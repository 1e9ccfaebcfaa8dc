#include "app/src/viewer/film.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <utility>

#include "carom/io/input_error.hpp"
#include "carom/io/letters.hpp"

namespace carom::app {
namespace {

constexpr std::array<std::string_view, 5> video_extensions{".mp4", ".webm", ".gif", ".mkv", ".mov"};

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
    if (std::ranges::count(video_extensions, extension) > 0) {
        const OutputFile writable(name_);
        start_ffmpeg(size, frame_rate);
    } else if (extension == ".png" || name_ == "-") {
        still_ = !counter_in(name_.filename().string());
        picture_.emplace(still_ ? name_ : numbered_name());
    } else {
        throw InputError({name_.string()}, "--output must end in .png, .mp4, .webm, .gif, .mkv or .mov");
    }
}

Film::~Film() {
    if (ffmpeg_ != 0) static_cast<void>(wait_for_ffmpeg());
    std::error_code already_gone;
    if (!draft_.empty()) std::filesystem::remove(draft_, already_gone);
}

std::filesystem::path Film::numbered_name() const {
    std::string name = name_.filename().string();
    const Counter counter = *counter_in(name);
    return name_.parent_path() /
           name.replace(counter.start, counter.length, fmt::format("{:0{}}", count_, counter.digits));
}

void Film::start_ffmpeg(render::Size size, double frame_rate) {
    draft_ = name_.parent_path() / fmt::format(".{}.{}", getpid(), name_.filename().string());
    // A GIF needs a palette of its own. Most players of the others need this pixel format, and it needs even sides.
    const char* filter = lowered(name_.extension().string()) == ".gif" ? "split[a][b];[a]palettegen[p];[b][p]paletteuse"
                                                                       : "pad=ceil(iw/2)*2:ceil(ih/2)*2,format=yuv420p";
    std::vector<std::string> words{"ffmpeg", "-loglevel", "error", "-y", "-f", "rawvideo", "-pixel_format", "rgb24"};
    words.insert(words.end(), {"-video_size", fmt::format("{}x{}", size.width, size.height)});
    words.insert(words.end(), {"-framerate", fmt::format("{}", frame_rate), "-i", "-"});
    words.insert(words.end(), {"-vf", filter, "file:" + draft_.string()});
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
    std::signal(SIGPIPE, SIG_IGN);  // If ffmpeg gives up, that should be a message and not a silent death.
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
    if (count_ > 0) picture_.emplace(numbered_name());
    picture_->write(render::encode_png(image));
    picture_->commit();
    ++count_;
}

void Film::finish() {
    if (ffmpeg_ == 0) return;
    if (!wait_for_ffmpeg()) throw InputError({name_.string()}, "ffmpeg could not make the video");
    std::filesystem::rename(draft_, name_);
}

}  // namespace carom::app
