#include "commands.hpp"

namespace sepset::cli {

std::optional<FeatureTemplate> load_template(const std::string& path) {
  if (path.empty()) return std::nullopt;
  return FeatureTemplate::load(path);
}

Corpus with_tokens(Corpus corpus, const std::string& path) {
  if (corpus.num_tokens() > 0) return corpus;
  throw InputError(path == "-" ? "standard input" : path, 0, "the file has no tokens.");
}

}  // namespace sepset::cli
