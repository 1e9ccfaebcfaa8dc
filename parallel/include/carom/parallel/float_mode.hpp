#pragma once

#include <cfenv>

namespace carom {

/// Gives the calling thread the default floating-point mode for as long as it lives, and then puts back the mode that
/// the thread had. In the default mode, results round to the nearest, denormals are kept and no exception traps.
///
/// A host may run in another mode. A program that is linked with `-ffast-math`, for example, flushes denormals to zero.
/// So every entry point whose arithmetic reaches a result starts with one of these.
class DefaultFloatMode {
public:
    DefaultFloatMode();
    DefaultFloatMode(const DefaultFloatMode&) = delete;
    DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
    ~DefaultFloatMode() {
        if (changed_) std::fesetenv(&host_);
    }

private:
    bool changed_;
    std::fenv_t host_;
};

}  // namespace carom
