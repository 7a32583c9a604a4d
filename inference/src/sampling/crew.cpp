#include "sampling/crew.hpp"

#include <bit>

namespace sepset::sampling {

Crew::Crew(const Sampler& sampler, const ThreadPool& pool, std::size_t num_items)
    : pool_(pool),
      num_items_(num_items),
      sweeps_per_look_(std::bit_ceil(static_cast<std::size_t>(2e4 / sampler.cost()))) {
  const double least_shared_cost = num_items < pool.size() ? 2e5 : 1.5e6;
  if (num_items == 1 ||
      (sampler.scheme() == GibbsScheme::colours && sampler.cost() > least_shared_cost)) {
    walkers_.push_back(sampler.walker(&pool));
    return;
  }
  // Each is made on a thread of the pool, whose small allocations are then apart from the others'.
  walkers_.resize(std::min(num_items, pool.size()));
  pool.for_ranges(pool.size(), [&](std::size_t member, std::size_t, std::size_t) {
    if (member < size()) walkers_[member] = sampler.walker(nullptr);
  });
}

void Crew::work(const Task& task) {
  const auto run = [&](std::size_t member) {
    task(member, *walkers_[member], num_items_ * member / size(),
         num_items_ * (member + 1) / size());
  };
  if (size() == 1) return run(0);
  pool_.for_ranges(pool_.size(), [&](std::size_t member, std::size_t, std::size_t) {
    if (member < size()) run(member);
  });
}

Rounds::Rounds(const Deadline& deadline, double least_work)
    : deadline_(deadline),
      most_work_(std::max(4e9, least_work)),
      started_(deadline.seconds_used()) {}

void Rounds::finished(std::size_t length, double work) {
  const double now = deadline_.seconds_used();
  length_ = static_cast<double>(length);
  work_done_ += length_ * work;
  if (deadline_.seconds_left() == unlimited) {
    constexpr double longest = 200'000;  // A tiny graph that never mixes should not take seconds.
    affordable_ = std::min(longest, (most_work_ - work_done_) / work);
  } else {
    affordable_ = 0.9 * length_ * deadline_.seconds_left() / std::max(now - started_, 1e-6);
  }
  started_ = now;
}

std::size_t Rounds::next(double variance_ratio) const {
  if (affordable_ < 1.3 * length_) return 0;
  const double wanted = length_ * std::clamp(1.3 * variance_ratio, 2.0, 8.0);
  // If no longer round could follow this one, it takes all that is left.
  return static_cast<std::size_t>(affordable_ < 2.5 * wanted ? affordable_ : wanted);
}

}  // namespace sepset::sampling
