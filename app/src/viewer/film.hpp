#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

#include "carom/io/output_file.hpp"
#include "carom/render/image.hpp"

namespace carom::app {

/// Where rendered pictures go. The name tells which: "F.png" for one, "F_%04d.png" for numbered files, and "F.mp4" or
/// the like for a video through ffmpeg. No file takes its place until it is whole.
class Film {
public:
    /// Throws `Error` now, and not after a long run, if the name makes no sense or the file cannot be written.
    Film(std::filesystem::path name, render::Size size, double frame_rate);
    Film(const Film&) = delete;
    Film& operator=(const Film&) = delete;
    ~Film();

    [[nodiscard]] bool is_still() const { return still_; }
    void add(const render::Image& image);
    void finish();

private:
    void start_ffmpeg(std::string_view container, render::Size size, double frame_rate);
    [[nodiscard]] bool wait_for_ffmpeg();
    [[nodiscard]] std::filesystem::path numbered_name() const;

    std::filesystem::path name_;
    bool still_ = false;
    std::optional<OutputFile> file_;  ///< The video, or the next picture.
    std::size_t count_ = 0;
    pid_t ffmpeg_ = 0;
    std::FILE* pipe_ = nullptr;
};

}  // namespace carom::app
