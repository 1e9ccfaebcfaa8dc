#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "carom/render/camera.hpp"

namespace carom::render {

/// Rows of pixels from the top down.
struct Image {
    Size size;
    std::vector<Colour> pixels;

    [[nodiscard]] Colour at(int x, int y) const { return pixels[std::size_t(y) * std::size_t(size.width) + x]; }
};

/// The picture in the framebuffer that is bound.
[[nodiscard]] Image read_image(Size size);

/// The bytes of a PNG file.
[[nodiscard]] std::string encode_png(const Image& image);

/// None if the file is missing or is no PNG.
[[nodiscard]] std::optional<Image> read_png(const std::filesystem::path& file);

}  // namespace carom::render
