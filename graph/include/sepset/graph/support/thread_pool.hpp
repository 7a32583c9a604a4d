#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace sepset {

// Runs work on oneTBB. With one thread, work runs on the caller's and oneTBB is never started.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t threads = 0);  // 0: one per core.
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // The number of threads asked for. Work is divided by this, never by the cores present, so a
  // result depends on the caller's choice alone.
  [[nodiscard]] std::size_t size() const { return size_; }

  // Calls task(0) ... task(count - 1), each on whichever thread is free.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& task) const;

  // Cuts [0, count) into size() equal ranges and calls task(part, begin, end) for each. A part
  // goes to the same thread in every call, where it finds its data still in cache.
  using RangeTask = std::function<void(std::size_t part, std::size_t begin, std::size_t end)>;
  void for_ranges(std::size_t count, const RangeTask& task) const;

  // A stream of jobs in bounded memory. `next` and the `finish` steps run one at a time and in
  // order; the `work` steps run side by side. The stream ends when `next` returns no work.
  struct Job {
    std::function<void()> work;
    std::function<void()> finish;
  };
  void pipeline(const std::function<Job()>& next) const;

 private:
  struct Arena;
  std::size_t size_;
  std::unique_ptr<Arena> arena_;
};

}  // namespace sepset
