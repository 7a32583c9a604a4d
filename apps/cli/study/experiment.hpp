#pragma once

#include "options.hpp"
#include "study/describe.hpp"

namespace sepset::cli {

// A number or a list that has a default.
template <class T>
CLI::Option* add_setting(CLI::App& command, const std::string& flag, T& value,
                         const std::string& help) {
  CLI::Option* const option = command.add_option(flag, value, help)->capture_default_str();
  if constexpr (std::is_integral_v<T>) option->check(at_least(0));
  if constexpr (std::ranges::range<T>) option->delimiter(',')->allow_extra_args(false);
  return option;
}

// An option that takes enumerators, up to `last`, by their names.
template <class Enum>
void add_choices(CLI::App& command, const std::string& flag, std::vector<Enum>& values, Enum last,
                 const std::string& help) {
  std::string defaults;
  for (const Enum value : values)
    defaults += (defaults.empty() ? "" : ",") + std::string(name_of(value));
  const auto store = [&values, last](const std::vector<std::string>& names) {
    values.clear();
    for (const std::string& name : names) values.push_back(enum_named(name, last));
  };
  command.add_option_function<std::vector<std::string>>(flag, store, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->default_str(defaults);
}

// describe(command, options) adds its own flags. The files that it reads, which no output may
// replace, are the values of those whose type is named FILE.
template <class Options>
void add_experiment(
    CLI::App& parent, const std::string& name, const std::string& help,
    Report (*experiment)(const Options&, const StudyRun&),
    const std::type_identity_t<std::function<void(CLI::App&, Options&)>>& describe_own) {
  const auto arguments = std::make_shared<std::pair<Options, Presentation>>();
  CLI::App& command = *parent.add_subcommand(name, help);
  describe_own(command, arguments->first);
  const std::vector<CLI::Option*> own = command.get_options();
  command.option_defaults()->group("Common options");
  describe(command, arguments->second);
  command.callback([arguments, own, experiment] {
    std::vector<std::string> inputs;
    for (const CLI::Option* option : own) {
      if (option->get_type_name() == "FILE")
        std::ranges::copy(option->results(), std::back_inserter(inputs));
    }
    if constexpr (requires { arguments->first.read; })
      arguments->first.read.threads = arguments->second.run.threads;
    present(arguments->second, inputs,
            [&](const StudyRun& run) { return experiment(arguments->first, run); });
  });
}

void add_sequence_experiments(CLI::App& parent);
void add_graph_experiments(CLI::App& parent);

}  // namespace sepset::cli
