// The commands that describe carom itself: the man page, the shell completion and the JSON Schema of scenes.
#include <fmt/format.h>

#include <algorithm>

#include "app/src/command.hpp"
#include "carom/io/scene.hpp"

namespace carom::app {
namespace {

std::string as_roff(std::string_view text) {
    std::string roff = "\\&";  // Or a leading dot would be a request.
    for (const char letter : text) roff += letter == '\\' ? "\\e" : letter == '-' ? "\\-" : std::string(1, letter);
    return roff;
}

bool is_positional(const Option& option) { return !option.name.starts_with('-'); }

void print_section(const Command& command) {
    fmt::print(".SS carom {}", command.name);
    for (const Option& option : command.options) {
        if (is_positional(option)) fmt::print(" {}", option.name);
    }
    fmt::print("\n{}.\n", as_roff(command.summary));
    for (const Option& option : command.options)
        fmt::print(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", as_roff(option.name), as_roff(option.value_name),
                   as_roff(option.help));
    if (command.examples.empty()) return;
    fmt::print(".PP\n.EX\n");
    for (const std::string& example : command.examples) fmt::print("{}\n", as_roff(example));
    fmt::print(".EE\n");
}

int print_manual() {
    fmt::print(R"(.TH CAROM 1 "" "carom {}"
.SH NAME
carom \- exact rigid-particle physics
.SH SYNOPSIS
\fBcarom\fR \fICOMMAND\fR [\fIOPTION\fR]... [\fIFILE\fR]...
.SH DESCRIPTION
{}
A scene is a TOML file in SI units.
.SH COMMANDS
)",
               CAROM_VERSION, purpose);
    for (const Command& command : all_commands()) print_section(command);
    fmt::print(R"(.SH EXIT STATUS
0 for success, 1 if a check or a case failed, 2 for bad input or usage, and 130 if interrupted.
.SH FILES
.TP
.I share/carom/scenes
Example scenes, and the JSON Schema of the format, under the installation's prefix.
.TP
.I share/doc/carom
The full manual.
)");
    return status::success;
}

int print_completion() {
    std::string names, cases;
    for (const Command& command : all_commands()) {
        std::string options = "--help";
        for (const Option& option : command.options) {
            if (!is_positional(option)) options += " " + option.name;
        }
        std::ranges::replace(options, ',', ' ');
        names += command.name + " ";
        cases += fmt::format("        {}) words='{}' ;;\n", command.name, options);
    }
    fmt::print(R"(# Completes carom's commands and options in Bash. Anything else is completed as a file.
_carom() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} words=
    if ((COMP_CWORD == 1)); then
        words='{}--help --version'
    elif [[ $word == -* ]]; then
        case ${{COMP_WORDS[1]}} in
{}        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _carom carom
)",
               names, cases);
    return status::success;
}

int print_schema() {
    fmt::print("{}", scene_schema());
    return status::success;
}

}  // namespace

Command schema_command() {
    return {"schema", "Print the JSON Schema of scene files", {"carom schema > scene.schema.json"}, {}, print_schema};
}

Command manual_command() { return {"manual", "Print the man page", {"carom manual | man -l -"}, {}, print_manual}; }

Command completion_command() {
    return {"completion", "Print the completion script for Bash", {"source <(carom completion)"}, {}, print_completion};
}

}  // namespace carom::app
