#pragma once

#include <functional>
#include <stop_token>

#include "sepset/graph/support/text_reader.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset {

// Works on a block of lines, beside other blocks, and returns a step that runs in the file's order.
using BlockStep = std::function<std::function<void()>(Text)>;

struct LineBlocks {
  std::size_t bytes;      // About so many in each.
  bool is_eager = false;  // Do not wait for a pipe to fill one.
  Text taken;             // What has been read already and comes first.
};

void for_each_line_block(TextReader& reader, LineBlocks blocks, const ThreadPool& pool,
                         const std::stop_token& stop, const BlockStep& step);

}  // namespace sepset
