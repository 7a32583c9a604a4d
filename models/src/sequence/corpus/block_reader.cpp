#include "corpus/block_reader.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "sepset/graph/support/thread_pool.hpp"

namespace sepset {
namespace {

// The end of the last blank line that begins at `from` or later, or 0.
std::size_t end_of_last_sequence(std::string_view text, std::size_t from) {
  for (std::size_t end = text.size(); end > from;) {
    std::size_t begin = end - 1;
    while (begin > 0 && is_blank(text[begin - 1])) --begin;
    if (begin == 0 || text[begin - 1] == '\n') return end;
    end = text.rfind('\n', begin - 1) + 1;
  }
  return 0;
}

class BlockCutter {
 public:
  // An eager one does not wait for a pipe to fill a block.
  BlockCutter(const std::filesystem::path& path, const ReadOptions& options, bool eager)
      : reader_(path, options.encoding), stop_(options.stop), eager_(eager) {}

  // Empty at the end of the file.
  Text next(std::size_t growth) {
    // Enough for a word's features to serve many tokens, and few enough to stay in cache.
    const std::size_t block_lines = std::max(12000 / growth, fewest_lines_);
    Text block{std::exchange(rest_, {}), reader_.file().name(), next_line_};
    std::string& content = block.content;
    std::size_t cut = 0;
    while (cut == 0 || (reader_.lines_read() < next_line_ + block_lines && !is_waiting())) {
      throw_if_cancelled(stop_);
      const std::size_t searched = content.size();
      at_end_ = at_end_ || !reader_.append_lines(content);
      if (at_end_) return block;
      cut = std::max(cut, end_of_last_sequence(content, searched));
    }
    rest_ = content.substr(cut);
    content.resize(cut);
    next_line_ = reader_.lines_read() + 1 - count_lines(rest_);
    return block;
  }

  // Takes back the end of the latest block. The next is at least twice as long as that, so that a
  // long document is not read again and again.
  void take_back(Text& block, std::size_t cut) {
    const std::size_t lines = count_lines(std::string_view(block.content).substr(cut));
    rest_.insert(0, block.content, cut);
    block.content.resize(cut);
    next_line_ -= lines;
    fewest_lines_ = 2 * lines;
  }

  [[nodiscard]] bool is_waiting() const { return eager_ && reader_.file().is_waiting(); }
  [[nodiscard]] bool at_end() const { return at_end_; }

 private:
  TextReader reader_;
  std::stop_token stop_;
  bool eager_;
  std::string rest_;
  std::size_t next_line_ = 1;
  std::size_t fewest_lines_ = 0;
  bool at_end_ = false;
};

// Where the block's last document begins, which may go on in the next block.
std::size_t start_of_last_document(Block block, std::size_t document_length) {
  parse_rows(block);
  const Corpus& corpus = block.corpus;
  const std::size_t sequences = corpus.num_sequences();
  if (sequences == 0) return block.text.content.size();
  const std::vector<std::size_t> firsts = corpus.documents(document_length);
  const std::size_t last = firsts[firsts.size() - 2];
  if (sequences - last == document_length) return block.ends.back();
  return last == 0 ? 0 : block.ends[last - 1];
}

}  // namespace

std::size_t Block::line_of(std::size_t token) const {
  return text.first_line + count_lines({text.content.data(), rows[token].data()});
}

void for_each_block(const std::filesystem::path& path, const ReadOptions& options,
                    const CorpusNeeds& needs, const BlockSteps& steps) {
  BlockCutter cutter(path, options, !needs.labels);
  std::optional<FileShape> shape;
  bool has_jobs = false;
  const auto next_job = [&]() -> ThreadPool::Job {
    // Before waiting for a pipe, let the jobs under way end, so that an error is not held back.
    if (std::exchange(has_jobs, true) && cutter.is_waiting()) return {};
    struct Pending {
      Block block;
      std::function<void()> finish;
    };
    const auto pending = std::make_shared<Pending>(Pending{{cutter.next(steps.growth)}});
    Block& block = pending->block;
    if (block.text.content.empty()) return {};
    if (!shape) {
      shape = survey_rows(block.text, options, needs);
      if (shape) steps.assign_fields(*shape, block.text);
    }
    if (shape) block.shape = &*shape;
    if (shape && needs.document_length > 0 && !cutter.at_end()) {
      cutter.take_back(block.text, start_of_last_document(block, needs.document_length));
      if (block.text.content.empty()) return {};
    }
    const auto work = [pending, &steps] {
      if (pending->block.shape != nullptr) parse_rows(pending->block);
      pending->finish = steps.process(pending->block);
    };
    return {work, [pending] { pending->finish(); }};
  };
  for (const ThreadPool pool(options.threads); !cutter.at_end(); has_jobs = false)
    pool.pipeline(next_job);
}

}  // namespace sepset
