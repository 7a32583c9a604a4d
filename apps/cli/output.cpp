#include "output.hpp"

#include <fmt/core.h>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/output_file.hpp"

namespace sepset::cli {

void protect_inputs(const std::string& output, std::initializer_list<std::string> inputs) {
  for (const std::string& input : inputs) {
    std::error_code ignored;
    const std::filesystem::path path = input == "-" ? "/dev/stdin" : input;
    if (output != "-" && std::filesystem::is_regular_file(output, ignored) &&
        std::filesystem::equivalent(output, path, ignored)) {
      throw Error(
          fmt::format("{}: this is an input, and would be lost. Name another output.", output));
    }
  }
}

void print(std::string_view text) { OutputFile("-").write(text); }

}  // namespace sepset::cli
