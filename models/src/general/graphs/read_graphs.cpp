#include <memory>

#include "graphs/parse_graphs.hpp"
#include "line_blocks.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {

GraphCorpus read_graph_corpus(const std::filesystem::path& path, const GraphDataOptions& options) {
  TextReader reader(path, options.encoding);
  GraphCorpus corpus{.file = reader.file().name()};
  for_each_line_block(reader, {.bytes = graph_block_bytes}, ThreadPool(options.threads),
                      options.stop, [&](Text text) {
                        auto block = std::make_shared<GraphCorpus>(parse_graphs(std::move(text)));
                        return [&corpus, block] { corpus.append(*block); };
                      });
  return corpus;
}

bool holds_graphs(const std::filesystem::path& path, const std::string& encoding) {
  std::error_code ignored;
  if (path == "-" || !is_regular_file(path, ignored)) return false;
  TextReader reader(path, encoding);
  for (Text text; reader.append_lines(text.content); text.content.clear()) {
    for (Lines lines(text); lines.next();) {
      const std::string_view line = trim(lines.line());
      if (line.empty()) continue;
      constexpr std::string_view key = R"("nodes")";
      if (!line.starts_with('{')) return false;
      for (std::size_t at = 0; (at = line.find(key, at + 1)) != std::string::npos;) {
        if (trim(line.substr(at + key.size())).starts_with(':')) return true;
      }
      return false;
    }
  }
  return false;
}

}  // namespace sepset
