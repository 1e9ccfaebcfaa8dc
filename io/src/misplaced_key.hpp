#pragma once

#include "io/src/toml.hpp"

namespace carom {

/// Throws the error again. If the key is one that another table of a scene has, the message says where it belongs.
[[noreturn]] void rethrow_with_advice(const UnknownKey& error);

}  // namespace carom
