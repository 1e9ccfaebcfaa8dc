#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// Subcommands as plain data, so that only main.cpp compiles the option parser.
namespace carom::app {

inline constexpr const char* purpose =
    "carom simulates rigid particles exactly: nothing tunnels, and every impact has its true time.";

namespace status {
inline constexpr int success = 0, check_failed = 1, bad_input = 2;
/// What a shell reports for a program that Ctrl-C ended.
inline constexpr int interrupted = 130;
}  // namespace status

inline void warn(std::string_view text) { fmt::print(stderr, "warning: {}\n", text); }

struct Option {
    std::string name;  ///< "--events", "-o,--output", or "SCENE" for a positional argument.
    /// A `bool` makes a flag. A list makes an option repeatable, or takes all the remaining positional arguments.
    std::variant<bool*, unsigned*, double*, std::optional<double>*, std::string*, std::vector<std::string>*> target;
    std::string help;
    std::string value_name{};  ///< As in "--events F.csv".
    bool required = false;
};

struct Command {
    std::string name, summary;
    std::vector<std::string> examples;
    std::vector<Option> options;
    /// Owns the options' targets, and returns the exit status. An `Error` is printed and gives `status::bad_input`.
    std::function<int()> action;
};

[[nodiscard]] Command run_command();
[[nodiscard]] Command replay_command();
[[nodiscard]] Command inspect_command();
[[nodiscard]] Command test_command();
[[nodiscard]] Command diff_command();
[[nodiscard]] Command explain_command();
[[nodiscard]] Command view_command();
[[nodiscard]] Command render_command();
[[nodiscard]] Command sweep_command();
[[nodiscard]] Command schema_command();
[[nodiscard]] Command manual_command();
[[nodiscard]] Command completion_command();

[[nodiscard]] std::vector<Command> all_commands();

}  // namespace carom::app
