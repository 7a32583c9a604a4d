#include "commands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sequence/commands.hpp"

namespace sepset::cli {

void run(const Train& train, const Common& common) { run_on_sequences(train, common); }

void run(const Tag& tag, const Common& common) { run_on_sequences(tag, common); }

void run(const Eval& eval, const Common& common) { run_on_sequences(eval, common); }

void run(const Inspect& inspect, const Common& common) { run_on_sequences(inspect, common); }

void refuse_other_options(const Common& common, std::string_view family,
                          std::initializer_list<std::string_view> suitable) {
  const std::initializer_list<std::string_view> general = {"--threads", "--quiet", "--json",
                                                           "--output"};
  for (const std::string& option : common.given) {
    if (std::ranges::count(suitable, option) + std::ranges::count(general, option) == 0)
      throw Error(fmt::format("{} does not apply to {}.", option, family));
  }
}

}  // namespace sepset::cli
