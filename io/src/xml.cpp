#include "carom/io/xml.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace carom {
namespace {

/// The length of the character at the front, or 0 if it is not UTF-8 or XML has no way to hold it.
std::size_t xml_character_size(std::string_view text) {
    const auto first = static_cast<unsigned char>(text[0]);
    if (first < 0x80) return first >= ' ' || first == '\n' || first == '\t' ? 1 : 0;
    const auto size = std::size_t(std::countl_one(first));
    if (size < 2 || size > 4 || size > text.size()) return 0;
    char32_t code = first & (0x7fU >> size);
    for (const char letter : text.substr(1, size - 1)) {
        if ((letter & 0xc0) != 0x80) return 0;
        code = code << 6 | char32_t(letter & 0x3f);
    }
    const bool shortest = code >= (size == 2 ? 0x80 : size == 3 ? 0x800 : 0x10000);
    const bool allowed = code < 0xd800 || (code >= 0xe000 && code <= 0xfffd) || (code >= 0x10000 && code <= 0x10ffff);
    return shortest && allowed ? size : 0;
}

}  // namespace

std::string xml_text(std::string_view text) {
    std::string xml;
    while (!text.empty()) {
        const std::size_t size = xml_character_size(text);
        if (size == 0) {
            xml += '?';
        } else if (std::string_view("<>&\"").find(text[0]) != std::string_view::npos) {
            xml += fmt::format("&#{};", int(text[0]));
        } else {
            xml += text.substr(0, size);
        }
        text.remove_prefix(std::max<std::size_t>(size, 1));
    }
    return xml;
}

}  // namespace carom
