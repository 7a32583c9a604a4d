#pragma once

#include <functional>
#include <vector>

#include "sampling/sampler.hpp"

namespace sepset::sampling {

// The walkers that take turns at a job's chains or runs. Either each thread has one, or, where that
// would take much memory or leave threads idle, there is one that shares each sweep among them.
class Crew {
 public:
  Crew(const Sampler& sampler, const ThreadPool& pool, std::size_t num_items);

  [[nodiscard]] std::size_t size() const { return walkers_.size(); }
  [[nodiscard]] bool is_first(const Walker& walker) const { return &walker == walkers_[0].get(); }

  // Gives each walker its range of the items, which is the same in every call.
  using Task = std::function<void(std::size_t member, Walker&, std::size_t begin, std::size_t end)>;
  void work(const Task& task);

  // Whether to stop before that sweep. It reads the clock only often enough to be prompt.
  [[nodiscard]] bool must_stop(const Deadline& deadline, std::size_t sweep) const {
    return (sweep & (sweeps_per_look_ - 1)) == 0 && deadline.passed();
  }

 private:
  const ThreadPool& pool_;
  std::size_t num_items_;
  std::size_t sweeps_per_look_;  // A power of 2.
  std::vector<std::unique_ptr<Walker>> walkers_;
};

// Plans rounds that grow longer. A length is a number of sweeps of every chain or run.
class Rounds {
 public:
  // Without a time limit they may do a few seconds of work, or `least_work` if that is more. Work
  // is counted as in Sampler::cost, and not timed, so that the results can be reproduced.
  Rounds(const Deadline& deadline, double least_work);

  // Takes note of a round that has just ended. `work` is that of length 1.
  void finished(std::size_t length, double work);
  // The next length, for a variance that much smaller if possible; 0 if no longer round fits.
  [[nodiscard]] std::size_t next(double variance_ratio) const;

 private:
  const Deadline& deadline_;
  double most_work_;
  double work_done_ = 0;
  double started_;
  double length_ = 0;
  double affordable_ = 0;
};

}  // namespace sepset::sampling
