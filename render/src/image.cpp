#include "carom/render/image.hpp"

#include <png.h>

#include <algorithm>

#include "carom/render/gl.hpp"
#include "carom/sim/error.hpp"

namespace carom::render {

Image read_image(Size size) {
    Image image{size, std::vector<Colour>(std::size_t(size.width) * std::size_t(size.height))};
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glReadPixels(0, 0, size.width, size.height, GL_RGB, GL_UNSIGNED_BYTE, image.pixels.data());

    // OpenGL's rows go from the bottom up.
    const auto row = [&](std::ptrdiff_t y) { return image.pixels.begin() + y * size.width; };
    for (int y = 0; y < size.height / 2; ++y) std::swap_ranges(row(y), row(y + 1), row(size.height - 1 - y));
    return image;
}

std::string encode_png(const Image& image) {
    png_image png{};
    png.version = PNG_IMAGE_VERSION;
    png.width = png_uint_32(image.size.width);
    png.height = png_uint_32(image.size.height);
    png.format = PNG_FORMAT_RGB;

    png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(png);
    std::string bytes(length, '\0');
    if (png_image_write_to_memory(&png, bytes.data(), &length, 0, image.pixels.data(), 0, nullptr) == 0) {
        throw Error(std::string("cannot make a PNG: ") + png.message);
    }
    bytes.resize(length);
    return bytes;
}

std::optional<Image> read_png(const std::filesystem::path& file) {
    png_image png{};
    png.version = PNG_IMAGE_VERSION;
    if (png_image_begin_read_from_file(&png, file.c_str()) == 0) return std::nullopt;
    png.format = PNG_FORMAT_RGB;
    Image image{{int(png.width), int(png.height)}, std::vector<Colour>(std::size_t{png.width} * png.height)};
    if (png_image_finish_read(&png, nullptr, image.pixels.data(), 0, nullptr) == 0) return std::nullopt;
    return image;
}

}  // namespace carom::render
