#include "sepset/graph/support/thread_pool.hpp"

#include <atomic>
#include <numeric>

#include "sepset/graph/support/error.hpp"
#include "support/catch.hpp"

namespace sepset::test {

TEST_CASE("Every index is visited once, in ranges that depend on the threads asked for") {
  const auto threads = GENERATE(1U, 2U, 7U);
  const auto count = GENERATE(0U, 1U, 5U, 1000U);
  CAPTURE(threads, count);
  const ThreadPool pool(threads);
  std::vector visits(count, 0);
  pool.for_each(count, [&](std::size_t i) { ++visits[i]; });
  CHECK(visits == std::vector(count, 1));

  std::vector<std::pair<std::size_t, std::size_t>> ranges(threads);
  pool.for_ranges(count, [&](auto part, auto begin, auto end) { ranges[part] = {begin, end}; });
  std::size_t covered = 0;
  for (const auto& [begin, end] : ranges) {
    CHECK(begin == covered);
    CHECK(end - begin <= (count + threads - 1) / threads);
    covered = end;
  }
  CHECK(covered == count);
}

TEST_CASE("A task's error reaches the caller") {
  const ThreadPool pool(GENERATE(1U, 4U));
  const auto fail = [](auto... /*indices*/) { throw Error("failed"); };
  CHECK_THROWS_AS(pool.for_each(10, fail), Error);
  CHECK_THROWS_AS(pool.for_ranges(10, fail), Error);
}

TEST_CASE("A pipeline finishes its jobs in order, with few of them under way") {
  const ThreadPool pool(GENERATE(1U, 4U));
  std::vector<std::size_t> results(500);
  std::vector<std::size_t> finished;
  std::size_t started = 0;
  std::atomic<std::size_t> under_way = 0;
  std::size_t most_under_way = 0;
  pool.pipeline([&]() -> ThreadPool::Job {
    if (started == results.size()) return {};
    most_under_way = std::max(most_under_way, ++under_way);
    const std::size_t i = started++;
    return {.work = [&, i] { results[i] = i; },
            .finish =
                [&, i] {
                  finished.push_back(results[i]);
                  --under_way;
                }};
  });
  std::vector<std::size_t> expected(results.size());
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(finished == expected);
  CHECK(most_under_way <= 2 * pool.size());
}

TEST_CASE("A pipeline reports its first error, after finishing the jobs before it") {
  const ThreadPool pool(GENERATE(1U, 4U));
  const int first_bad_work = GENERATE(20, 99);
  int started = 0;
  int finished = 0;
  const auto next = [&]() -> ThreadPool::Job {
    if (started == 23) throw Error("23");
    const auto work = [i = started++, first_bad_work] {
      if (i >= first_bad_work) throw Error(std::to_string(i));
    };
    return {work, [&] { ++finished; }};
  };
  const int first_error = std::min(first_bad_work, 23);
  CHECK_THROWS_WITH(pool.pipeline(next), std::to_string(first_error));
  CHECK(finished == first_error);
}

TEST_CASE("A pool has a thread per core by default, and an absurd count is refused") {
  CHECK(ThreadPool().size() >= 1);
  CHECK_THROWS_WITH(ThreadPool(1'000'000), Says("1000000 threads"));
}

}  // namespace sepset::test
