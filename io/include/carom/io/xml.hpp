#pragma once

#include <string>
#include <string_view>

namespace carom {

/// Any bytes as the text of an element or attribute. One bad byte would make a reader drop the whole document.
[[nodiscard]] std::string xml_text(std::string_view text);

}  // namespace carom
