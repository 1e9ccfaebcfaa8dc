#include "carom/parallel/float_mode.hpp"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace carom {
namespace {

/// Saving and loading the whole environment takes as long as a query, so it is skipped where a register shows that
/// there is no need. Returning false is always safe.
bool is_surely_default() {
#if defined(__x86_64__)
    // The x87 unit has a rounding mode of its own, which the C library uses to read numbers.
    return (_mm_getcsr() & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK && std::fegetround() == FE_TONEAREST;
#else
    return false;
#endif
}

}  // namespace

DefaultFloatMode::DefaultFloatMode() : changed_(!is_surely_default()) {
    if (!changed_) return;
    std::fegetenv(&host_);
    std::fesetenv(FE_DFL_ENV);
}

}  // namespace carom
