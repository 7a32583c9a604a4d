#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "corpus/block_reader.hpp"

namespace sepset {
namespace {

// Without tabs, `# a remark` can have as many fields as a row. Its "label" then gives it away, by
// standing on no other kind of line.
class DoubtfulRows {
 public:
  void note(const Block& block) {
    if (block.shape == nullptr || block.shape->has_tabs || block.corpus.labels.empty()) return;
    for (std::size_t s = 0; s < block.corpus.num_sequences(); ++s) {
      const std::size_t t = block.corpus.starts[s];
      if (!block.rows[t].starts_with("# ") || block.corpus.labels[t] == "#") continue;
      Doubt& doubt = by_label_[std::string(block.corpus.labels[t])];
      if (doubt.rows++ == 0) doubt.line = block.line_of(t);
      file_ = block.text.file;
    }
  }

  void check(const Column& labels) const {
    for (const auto& [label, doubt] : by_label_) {
      if (std::ranges::count(labels.ids, labels.values.find(label)) > doubt.rows) continue;
      throw InputError(
          file_, doubt.line,
          fmt::format("this may be a comment, or the token # with the label {}. Remove "
                      "it, or put tabs between the columns of the rows.",
                      in_quotes(label)));
    }
  }

 private:
  struct Doubt {
    std::ptrdiff_t rows = 0;
    std::size_t line = 0;
  };
  std::map<std::string, Doubt> by_label_;
  std::string file_;
};

Corpus read_whole(const std::filesystem::path& path, const ReadOptions& options, CorpusNeeds needs,
                  const std::function<void(FileShape&, const Text&)>& assign) {
  Corpus corpus;
  DoubtfulRows doubtful;
  const auto append = [&](Block& block) {
    return [&] {
      corpus.append(block.corpus);
      doubtful.note(block);
    };
  };
  needs.document_length = 0;  // The blocks are joined again, so they may end anywhere.
  for_each_block(path, options, needs, {assign, append});
  doubtful.check(corpus.labels);
  return corpus;
}

}  // namespace

Corpus read_corpus(const std::filesystem::path& path, const ReadOptions& options,
                   const CorpusNeeds& needs) {
  return read_whole(path, options, needs, [&](FileShape& shape, const Text& sample) {
    assign_fields(shape, sample, options, needs);
  });
}

Corpus read_tagged(const std::filesystem::path& path, const ReadOptions& options) {
  return read_whole(path, options, {}, [&](FileShape& shape, const Text& sample) {
    assign_tagged_fields(shape, sample, options);
  });
}

}  // namespace sepset
