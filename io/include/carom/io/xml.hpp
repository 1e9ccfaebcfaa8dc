#pragma once

#include <string>

namespace pugi {
class xml_document;
}

namespace carom {

/// The document as UTF-8 text. A parser rejects a whole document for one character that XML forbids, and file names
/// may hold any bytes, so control characters are dropped and other forbidden ones become U+FFFD.
[[nodiscard]] std::string xml_text(const pugi::xml_document& document);

}  // namespace carom
