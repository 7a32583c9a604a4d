#include "line_blocks.hpp"

#include <memory>
#include <utility>

namespace sepset {

void for_each_line_block(TextReader& reader, LineBlocks blocks, const ThreadPool& pool,
                         const std::stop_token& stop, const BlockStep& step) {
  struct Pending {
    Text text;
    std::function<void()> finish;
  };
  const auto is_waiting = [&] { return blocks.is_eager && reader.file().is_waiting(); };
  bool at_end = false;
  bool has_jobs = false;
  const auto next_job = [&]() -> ThreadPool::Job {
    // Before waiting for a pipe, let the jobs under way end, so that an error is not held back.
    if (at_end || (std::exchange(has_jobs, true) && is_waiting())) return {};
    const auto pending = std::make_shared<Pending>(Pending{std::exchange(blocks.taken, {})});
    Text& text = pending->text;
    if (text.content.empty()) text = {{}, reader.file().name(), reader.lines_read() + 1};
    text.content.reserve(blocks.bytes + blocks.bytes / 8);
    while (!at_end && text.content.size() < blocks.bytes &&
           (text.content.empty() || !is_waiting())) {
      throw_if_cancelled(stop);
      at_end = !reader.append_lines(text.content);
    }
    return {[pending, &step] { pending->finish = step(std::move(pending->text)); },
            [pending] { pending->finish(); }};
  };
  do {
    has_jobs = false;
    pool.pipeline(next_job);
  } while (!at_end);
}

}  // namespace sepset
