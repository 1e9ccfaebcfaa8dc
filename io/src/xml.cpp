#include "carom/io/xml.hpp"

#include <utf8.h>

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

namespace carom {

std::string xml_text(const pugi::xml_document& document) {
    std::ostringstream bytes;
    document.save(bytes, "  ", pugi::format_default | pugi::format_skip_control_chars);
    std::u32string text = utf8::utf8to32(utf8::replace_invalid(bytes.view()));
    // These two are valid Unicode, but not valid XML.
    std::ranges::replace_if(
        text, [](char32_t code) { return code == 0xfffe || code == 0xffff; }, U'\ufffd');
    return utf8::utf32to8(text);
}

}  // namespace carom
