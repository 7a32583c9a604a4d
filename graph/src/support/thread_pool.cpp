#include "sepset/graph/support/thread_pool.hpp"

#include <fmt/core.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <exception>

#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

constexpr std::size_t max_threads = 4096;

std::size_t cores() { return static_cast<std::size_t>(tbb::info::default_concurrency()); }

// A job and its failure, which waits for its turn so that the first in the stream is reported.
struct PendingJob {
  ThreadPool::Job job;
  std::exception_ptr failure;

  void attempt(const std::function<void()>& step) {
    try {
      if (!failure) step();
    } catch (...) {
      failure = std::current_exception();
    }
  }
};

}  // namespace

struct ThreadPool::Arena : tbb::task_arena {
  using tbb::task_arena::task_arena;
};

ThreadPool::ThreadPool(std::size_t threads) : size_(threads == 0 ? cores() : threads) {
  if (size_ > max_threads) {
    throw Error(fmt::format("{} threads were asked for; the limit is {}.", size_, max_threads));
  }
  if (size_ > 1) arena_ = std::make_unique<Arena>(static_cast<int>(std::min(size_, cores())));
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::for_each(std::size_t count, const std::function<void(std::size_t)>& task) const {
  if (arena_ && count > 1) {
    arena_->execute([&] { tbb::parallel_for(std::size_t{0}, count, task); });
  } else {
    for (std::size_t i = 0; i < count; ++i) task(i);
  }
}

void ThreadPool::for_ranges(std::size_t count, const RangeTask& task) const {
  const auto run = [&](std::size_t part) {
    task(part, count * part / size_, count * (part + 1) / size_);
  };
  if (arena_) {
    arena_->execute(
        [&] { tbb::parallel_for(std::size_t{0}, size_, run, tbb::static_partitioner()); });
  } else {
    run(0);
  }
}

void ThreadPool::pipeline(const std::function<Job()>& next) const {
  if (!arena_) {
    for (Job job; (job = next()).work; job = {}) {
      job.work();
      job.finish();
    }
    return;
  }
  using Item = std::shared_ptr<PendingJob>;
  bool failed = false;
  const auto start = [&](tbb::flow_control& control) {
    auto item = std::make_shared<PendingJob>();
    if (!failed) item->attempt([&] { item->job = next(); });
    failed = failed || item->failure;
    if (!item->job.work && !item->failure) control.stop();
    return item;
  };
  const auto work = [](Item item) {
    item->attempt(item->job.work);
    return item;
  };
  const auto finish = [](const Item& item) {
    if (item->failure) std::rethrow_exception(item->failure);
    item->job.finish();
  };
  arena_->execute([&] {
    using Mode = tbb::filter_mode;
    tbb::parallel_pipeline(2 * size_,
                           tbb::make_filter<void, Item>(Mode::serial_in_order, start) &
                               tbb::make_filter<Item, Item>(Mode::parallel, work) &
                               tbb::make_filter<Item, void>(Mode::serial_in_order, finish));
  });
}

}  // namespace sepset
