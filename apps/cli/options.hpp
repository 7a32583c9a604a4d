#pragma once

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <string>

#include "sepset/graph/support/enum_names.hpp"
#include "sepset/graph/support/memory.hpp"
#include "sepset/graph/support/strings.hpp"

// CLI11 is slow to compile, so only main.cpp and each folder's options.cpp include this.
namespace sepset::cli {

void add_model_commands(CLI::App& app);
void add_hmm_commands(CLI::App& app);
void add_graph_commands(CLI::App& app);
void add_image_commands(CLI::App& app);
void add_study_commands(CLI::App& app);

// An option that takes an enumerator, up to `last`, by its name in any letter case.
template <class Target, class Enum>
void add_choice(CLI::App& command, const std::string& flag, Target& target, Enum last,
                const std::string& help) {
  const auto store = [&target, last](const std::string& name) { target = enum_named(name, last); };
  command.add_option_function<std::string>(flag, store, help)
      ->check(CLI::IsMember(enum_names(last), CLI::ignore_case))
      ->type_name("");
}

// CLI11 would wrap a negative number round to a huge one.
inline CLI::Validator at_least(long long lowest) {
  return {[lowest](const std::string& text) {
            return parse_integer(text) >= lowest
                       ? ""
                       : fmt::format("{} is not a whole number of at least {}", text, lowest);
          },
          ""};
}

// An option that takes a number of bytes, such as 16M or 1.5GB.
inline CLI::Option* add_size(CLI::App& command, const std::string& flag, std::size_t& target,
                             const std::string& help) {
  const auto store = [&target, flag](const std::string& text) {
    const std::optional<std::size_t> bytes = parse_bytes(text);
    if (!bytes) {
      throw CLI::ValidationError(
          flag, fmt::format("{} is not a size such as 512M or 1.5G", in_quotes(text)));
    }
    target = *bytes;
  };
  return command.add_option_function<std::string>(flag, store, help)->type_name("SIZE");
}

inline void add_seed(CLI::App& command, std::uint64_t& seed, const std::string& help) {
  command.add_option("--seed", seed, help)->check(at_least(0))->capture_default_str();
}

// What every command takes.
inline void add_run_options(CLI::App& command, std::size_t& threads, bool& quiet, bool& json) {
  command.add_option("--threads", threads, "How many threads (default: all)")->check(at_least(0));
  command.add_flag("-q,--quiet", quiet, "No progress or messages but errors");
  command.add_flag("--json", json, "Print results as JSON");
}

// A command is a struct of its own arguments and one of those that it shares. Each has a
// describe(CLI::App&, T&), which lookup by argument must find, and run() takes both.
template <class Command, class Shared>
void add_command(CLI::App& app, const std::string& name, const std::string& help) {
  const auto arguments = std::make_shared<std::pair<Command, Shared>>();
  CLI::App& command = *app.add_subcommand(name, help);
  describe(command, arguments->first);
  command.option_defaults()->group("Common options");
  describe(command, arguments->second);
  command.callback([arguments] { run(arguments->first, arguments->second); });
}

}  // namespace sepset::cli
