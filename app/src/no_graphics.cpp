// Takes the viewer's place in a build without graphics.

#include <memory>

#include "app/src/command.hpp"
#include "carom/sim/error.hpp"

namespace carom::app {
namespace {

Command absent(const char* name) {
    const auto ignored = std::make_shared<std::vector<std::string>>();
    return {.name = name,
            .summary = "Not in this build, which has no graphics",
            .examples = {},
            // The usual options are taken, so that the answer is the real reason and not "unknown option".
            .options = {{"FILE", ignored.get(), ""},
                        {"-o,--output,--time,--until,--size,--select,--set", ignored.get(), ""}},
            .action = [ignored]() -> int {
                throw Error("this carom was built with CAROM_GRAPHICS=OFF, and cannot draw; 'carom run' simulates");
            }};
}

}  // namespace

Command view_command() { return absent("view"); }
Command render_command() { return absent("render"); }

}  // namespace carom::app
