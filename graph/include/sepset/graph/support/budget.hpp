#pragma once

#include <chrono>
#include <cstddef>
#include <limits>
#include <stop_token>

namespace sepset {

inline constexpr double unlimited = std::numeric_limits<double>::infinity();

// What a job may spend.
struct Budget {
  double seconds = unlimited;  // An iterative engine then returns what it has.
  std::size_t memory = 0;      // Bytes of tables. 0: half of what the process could allocate.
  std::size_t threads = 0;     // 0: one per core.
  std::stop_token stop;        // A request ends the job with Cancelled.

  [[nodiscard]] double bytes() const;  // `memory`, or what 0 stands for.
};

// A budget whose clock is running.
class Deadline {
 public:
  explicit Deadline(Budget budget);  // Throws unless the seconds are 0 or more.

  // Whether the time is up. Throws Cancelled if a stop was requested.
  [[nodiscard]] bool passed() const;

  [[nodiscard]] double seconds_used() const;
  [[nodiscard]] double seconds_left() const;

  // The budget for a part of the job, with that share of the time left.
  [[nodiscard]] Budget rest(double share = 1) const;

 private:
  Budget budget_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace sepset
