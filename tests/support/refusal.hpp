#pragma once

#include <string>

#include "carom/sim/error.hpp"

namespace carom {

/// The message of the `Error` that `attempt` throws, or "accepted".
template <typename Attempt>
std::string refusal(const Attempt& attempt) {
    try {
        attempt();
    } catch (const Error& error) {
        return error.what();
    }
    return "accepted";
}

}  // namespace carom
