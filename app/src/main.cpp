#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <cstdio>
#include <new>

#include "app/src/command.hpp"
#include "carom/io/input_error.hpp"

namespace carom::app {

std::vector<Command> all_commands() {
    std::vector<Command> commands;
    commands.push_back(run_command());
    commands.push_back(view_command());
    commands.push_back(render_command());
    commands.push_back(explain_command());
    commands.push_back(replay_command());
    commands.push_back(inspect_command());
    commands.push_back(test_command());
    commands.push_back(diff_command());
    commands.push_back(sweep_command());
    commands.push_back(schema_command());
    commands.push_back(manual_command());
    commands.push_back(completion_command());
    return commands;
}

namespace {

void declare(CLI::App& parser, const Option& option) {
    CLI::Option* declared = std::visit(
        [&]<typename Value>(Value* target) {
            if constexpr (std::is_same_v<Value, bool>) {
                return parser.add_flag(option.name, *target, option.help);
            } else {
                return parser.add_option(option.name, *target, option.help)->type_name(option.value_name);
            }
        },
        option.target);
    constexpr unsigned largest_count = 65536;
    if (std::holds_alternative<unsigned*>(option.target))
        declared->check(CLI::Range(0U, largest_count).description(""));
    declared->required(option.required);
    // Or `--set a=1 scene.toml` would take the scene for a second value.
    if (declared->nonpositional()) declared->allow_extra_args(false);
}

void declare(CLI::App& program, const Command& command) {
    CLI::App* parser = program.add_subcommand(command.name, command.summary);
    parser->footer(fmt::format("Examples:\n  {}", fmt::join(command.examples, "\n  ")));
    for (const Option& option : command.options) declare(*parser, option);
}

/// Names the first word that the parser had no use for, and the nearest one that it knows.
void refuse_leftovers(const CLI::App& parser) {
    const std::vector<std::string> leftovers = parser.remaining();
    if (leftovers.empty()) return;
    const std::string word = leftovers.front().substr(0, leftovers.front().find('='));
    const bool is_option = word.starts_with('-');
    if (!is_option && parser.get_parent() != nullptr) throw Error("one argument too many: " + in_quotes(word));

    std::vector<std::string> known;
    if (is_option) {
        for (const CLI::Option* option : parser.get_options()) {
            if (option->nonpositional()) known.push_back(option->get_name());
        }
    } else {
        for (const CLI::App* command : parser.get_subcommands({})) known.push_back(command->get_name());
    }
    const std::vector<std::string_view> views(known.begin(), known.end());
    throw Error(
        fmt::format("unknown {} {}{}", is_option ? "option" : "command", in_quotes(word), suggestion(word, views)));
}

int dispatch(int count, char** arguments) {
    CLI::App program(purpose, "carom");
    program.set_version_flag("--version", "carom " CAROM_VERSION);
    program.footer(
        "Examples:\n  carom run scenes/bouncing_ball.toml --events events.csv\n  carom run --help\n\n"
        "Exit status: 0 success, 1 a check failed, 2 bad input or usage.");
    program.allow_extras()->require_subcommand(0, 1);
    const std::vector<Command> commands = all_commands();
    for (const Command& command : commands) declare(program, command);

    try {
        program.parse(count, arguments);
    } catch (const CLI::ParseError& outcome) {
        return program.exit(outcome) == 0 ? status::success : status::bad_input;
    }
    refuse_leftovers(program);
    for (const Command& command : commands) {
        if (!program.got_subcommand(command.name)) continue;
        refuse_leftovers(*program.get_subcommand(command.name));
        return command.action();
    }
    fmt::print(stderr, "{}", program.help());
    return status::bad_input;
}

/// If a standard stream is closed, the next file to be opened gets its number, and with it all that is written to that
/// stream. This puts a read-only file in each such place, so that those writes fail.
void occupy_closed_streams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
    }
}

int report(const char* cause) {
    std::fprintf(stderr, "carom: %s\n", cause);
    return status::bad_input;
}

}  // namespace
}  // namespace carom::app

int main(int count, char** arguments) {
    using carom::app::report;
    // A file past the size limit and a closed pipe must be failed writes, so that the drafts of outputs are removed.
    std::signal(SIGXFSZ, SIG_IGN);
    std::signal(SIGPIPE, SIG_IGN);
    carom::app::occupy_closed_streams();
    try {
        const int status = carom::app::dispatch(count, arguments);
        // An earlier flush that failed has emptied the buffer, and shows only in the stream's error flag.
        return std::fflush(stdout) == 0 && std::ferror(stdout) == 0 ? status
                                                                    : report("cannot write to standard output");
    } catch (const std::bad_alloc&) {
        return report("out of memory");
    } catch (const std::exception& error) {
        return report(error.what());
    }
}
