#include "jobs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>
#include <random>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset {

void run_jobs(std::span<const double> costs, const StudyRun& run,
              const std::function<std::string(std::size_t job)>& work) {
  std::vector<std::size_t> order(costs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t job) { return costs[job]; });
  const double total = std::reduce(costs.begin(), costs.end());
  double done = 0;
  std::mutex mutex;
  std::atomic<std::size_t> next = 0;
  ThreadPool(run.threads).for_each(costs.size(), [&](std::size_t /*turn*/) {
    throw_if_cancelled(run.stop);
    const std::size_t job = order[next++];
    const std::string name = work(job);
    const std::scoped_lock lock(mutex);
    done += costs[job];
    if (run.on_progress) run.on_progress(done / total, name);
  });
}

std::vector<Record> collect_rows(std::size_t jobs, const StudyRun& run,
                                 const std::function<std::vector<Record>(std::size_t job)>& work) {
  std::vector<std::vector<Record>> results(jobs);
  run_jobs(std::vector(jobs, 1.0), run, [&](std::size_t job) {
    results[job] = work(job);
    return fmt::format("run {} of {}", job + 1, jobs);
  });
  std::vector<Record> rows;
  for (std::vector<Record>& some : results) std::ranges::move(some, std::back_inserter(rows));
  return rows;
}

std::uint64_t seed_of(std::uint64_t seed, std::uint64_t part) {
  return std::mt19937_64(seed * 0x9E3779B97F4A7C15 + part)() >> 20;
}

void require_range(std::string_view setting, double value, double low, double high) {
  if (value >= low && value <= high) return;
  throw Error(fmt::format("{} must be from {} to {}, not {}.", setting, low, high, value));
}

}  // namespace sepset
