#include <algorithm>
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
  Text text;
  constexpr std::size_t lines_surveyed = 20;
  while (reader.lines_read() < lines_surveyed && reader.append_lines(text.content)) {
    if (text.content.size() > 4096) break;
  }
  std::string_view start = text.content;
  start.remove_prefix(std::min(start.find_first_not_of(" \t\n"), start.size()));
  if (!start.starts_with('{')) return false;
  // An object that is indented over many lines is recognised, so that the reader can explain.
  if (!start.starts_with("{\n")) start = start.substr(0, start.find('\n'));
  constexpr std::string_view key = R"("nodes")";
  for (std::size_t at = 0; (at = start.find(key, at + 1)) != std::string::npos;) {
    if (trim(start.substr(at + key.size())).starts_with(':')) return true;
  }
  return false;
}

}  // namespace sepset
