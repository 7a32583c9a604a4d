#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <string_view>

namespace sepset {

// How a comparison or an experiment is run.
struct StudyRun {
  std::uint64_t seed = 0;
  std::size_t threads = 0;  // 0: one per core.
  std::stop_token stop;
  // Called on one thread at a time, with the share of the work that is done and what it was.
  std::function<void(double done, std::string_view step)> on_progress;
};

}  // namespace sepset
