// Makes the shells' completion scripts from the option table.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "option_table.hpp"
#include "support/text.hpp"

namespace streak::app {
namespace {

std::string spaced(std::span<const std::string_view> names) { return fmt::to_string(fmt::join(names, " ")); }

// How a shell completes each kind of value.
struct ValueSyntax {
  std::string_view file, folder, choice, other;
};

std::string value_completion(const OptionRow& row, const ValueSyntax& syntax) {
  if (row.value.empty()) return "";
  if (row.value == "FILE" || row.value == "DIR") return std::string{row.value == "FILE" ? syntax.file : syntax.folder};
  const std::string choices = row.value == "FORMAT" ? format_choices(row.names) : std::string{row.value};
  if (choices.find('|') == std::string::npos) return std::string{syntax.other};
  return fmt::format(fmt::runtime(syntax.choice), spaced(text::split(choices, '|')));
}

std::string bash_script() {
  constexpr ValueSyntax syntax{"compopt -o default", "compopt -o dirnames", "_streak_offer '{}'", ":"};
  std::string cases;
  std::vector<std::string_view> all_names;
  for (const OptionRow& row : option_table()) {
    const auto names = text::split(row.names, ',');
    all_names.insert(all_names.end(), names.begin(), names.end());
    if (!row.value.empty())
      cases += fmt::format("    {}) {}; return ;;\n", fmt::join(names, " | "), value_completion(row, syntax));
  }
  return fmt::format(R"(_streak_offer() {{ mapfile -t COMPREPLY < <(compgen -W "$1" -- "$word"); }}

_streak() {{
  local word=$2 before=$3
  [[ $before != = ]] || before=${{COMP_WORDS[COMP_CWORD - 2]}}
  COMPREPLY=()
  case $before in
{}  esac
  if [[ $word == -* ]]; then
    _streak_offer '{}'
  else
    ((COMP_CWORD > 1)) || _streak_offer '{}'
    compopt -o default
  fi
}}

complete -F _streak streak
)",
                     cases, spaced(all_names), spaced(action_names));
}

std::string zsh_script() {
  constexpr ValueSyntax syntax{":file:_files", ":folder:_files -/", ":value:({})", ":value: "};
  std::string options;
  for (const OptionRow& row : option_table()) {
    for (const std::string_view name : text::split(row.names, ',')) {
      const std::string_view joint = name.starts_with("--") ? "=" : "+";
      options += fmt::format("  '{}{}[{}]{}' \\\n", name, row.value.empty() ? "" : joint, row.meaning,
                             value_completion(row, syntax));
    }
  }
  return fmt::format(
      "#compdef streak\n\n_arguments -s -S \\\n{}  '1: : _alternative \"subcommands:subcommand:({})\" "
      "files:file:_files' \\\n  '*:file:_files'\n",
      options, spaced(action_names));
}

std::string fish_script() {
  constexpr ValueSyntax syntax{" -r", " -x -a '(__fish_complete_directories)'", " -x -a '{}'", " -x"};
  std::string script = fmt::format("complete -c streak -n __fish_is_first_arg -a '{}'\n", spaced(action_names));
  for (const OptionRow& row : option_table()) {
    script += "complete -c streak";
    for (const std::string_view name : text::split(row.names, ',')) {
      script += name.starts_with("--") ? fmt::format(" -l {}", name.substr(2)) : fmt::format(" -s {}", name.substr(1));
    }
    script += fmt::format("{} -d '{}'\n", value_completion(row, syntax), row.meaning);
  }
  return script;
}

}  // namespace

std::string completion_script(std::string_view shell) {
  if (shell == "bash") return bash_script();
  if (shell == "zsh") return zsh_script();
  if (shell == "fish") return fish_script();
  throw UsageError{fmt::format("--completion takes bash, zsh or fish, not '{}'", shell)};
}

}  // namespace streak::app
