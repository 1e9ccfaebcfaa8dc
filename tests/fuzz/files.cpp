#include <cstdint>

#include "support/any_file.hpp"

// scripts/fuzz names the format in CAROM_FUZZ_FORMAT.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const carom::Scratch scratch;
    static const std::string format = std::getenv("CAROM_FUZZ_FORMAT");
    if (!carom::reads_soundly_or_refuses(scratch, format, {reinterpret_cast<const char*>(data), size})) std::abort();
    return 0;
}
