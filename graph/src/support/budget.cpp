#include "sepset/graph/support/budget.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/memory.hpp"

namespace sepset {

double Budget::bytes() const {
  return static_cast<double>(memory > 0 ? memory : memory_limit() / 2);
}

Deadline::Deadline(Budget budget) : budget_(std::move(budget)) {
  if (budget_.seconds < 0 || std::isnan(budget_.seconds)) {
    throw Error(fmt::format("the time limit is {}, but must be 0 or more.", budget_.seconds));
  }
}

bool Deadline::passed() const {
  throw_if_cancelled(budget_.stop);
  return seconds_left() == 0;
}

double Deadline::seconds_used() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

double Deadline::seconds_left() const {
  return budget_.seconds == unlimited ? unlimited : std::max(0.0, budget_.seconds - seconds_used());
}

Budget Deadline::rest(double share) const {
  Budget part = budget_;
  part.seconds = share * seconds_left();
  return part;
}

}  // namespace sepset
