#pragma once

#include <functional>

#include "exact/decoder.hpp"
#include "exact/plan.hpp"
#include "reduction.hpp"
#include "sepset/graph/support/memory.hpp"

namespace sepset {

// Carries out a plan for a reduced graph. A case is a joint state of the conditioned variables.
class Propagator {
 public:
  Propagator(const Reduction& reduction, Plan plan, Pass planned_pass, const ThreadPool& pool);

  [[nodiscard]] const Plan& plan() const { return plan_; }

  // Fills the leaves with the factors, times likelihoods of the reduced variables.
  void load(Semiring semiring, Rounding rounding, const Evidence& evidence);
  [[nodiscard]] bool has_rounded() const { return contractor_.has_rounded(); }

  // Enters each case that the zeros and that evidence leave open, and calls visit(its states).
  void for_each_case(const Evidence& evidence, const std::function<void(const Assignment&)>& visit);
  void enter_case(const Assignment& states);

  // Each returns the log of the present case's value at the root.
  double collect(const Deadline& deadline);
  double decode(Decoder& decoder, const Deadline& deadline);
  double distribute(const Deadline& deadline);  // Adds the case to the beliefs.

  // The factors' marginals over the cases distributed since load(). Each factor's beliefs sum to Z
  // but for rounding; `largest_log_sum` is raised to the greatest of those sums.
  Marginals take_beliefs(double& largest_log_sum);

 private:
  double run(Pass pass, Decoder* decoder, const Deadline& deadline);
  [[nodiscard]] double log_value(const Table& table) const;
  void rescale_beliefs(double log_total);
  void add_belief(std::uint32_t leaf);

  const Reduction* reduction_;
  Plan plan_;
  std::array<std::optional<Schedule>, 3> schedules_;  // By pass.
  Contractor contractor_;
  Semiring semiring_ = Semiring::scaled;

  // By factor. The conditioned variables come first, so that each case has a block of its own.
  Ragged<Variable> factor_scopes_;
  std::vector<std::size_t> factor_starts_;
  Buffer<double> factors_;
  double log_shift_ = 0;  // Taken out of the factors, so that each has a peak of 1.
  std::array<double, 1 + table_padding> unit_{};

  std::vector<Table> tables_;  // By node.
  std::vector<Table> messages_;
  Buffer<double> arena_;

  std::vector<double> beliefs_;  // Laid out like factors_, in units of exp(log_belief_unit_).
  double log_belief_unit_ = forbidden;
};

}  // namespace sepset
