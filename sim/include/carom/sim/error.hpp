#pragma once

#include <stdexcept>

namespace carom {

/// Input that carom refuses. The message names the cause in the user's terms.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace carom
