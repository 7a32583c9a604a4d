#include <fmt/core.h>

#include "commands.hpp"

namespace sepset::cli {

std::optional<FeatureTemplate> load_template(const std::string& path) {
  if (path.empty()) return std::nullopt;
  return FeatureTemplate::load(path);
}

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

Corpus with_tokens(Corpus corpus, const std::string& path) {
  if (corpus.num_tokens() > 0) return corpus;
  throw InputError(path == "-" ? "standard input" : path, 0, "the file has no tokens.");
}

void print(std::string_view text) { OutputFile("-").write(text); }

}  // namespace sepset::cli
