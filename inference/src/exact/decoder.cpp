#include "exact/decoder.hpp"

#include <algorithm>
#include <cmath>

namespace sepset {

Decoder::Decoder(const FactorGraph& graph, std::size_t count, Random& random,
                 const ThreadPool& pool)
    : graph_(&graph),
      count_(count),
      random_(&random),
      pool_(&pool),
      states_(graph.num_variables() * count),
      draws_(count) {}

Assignment Decoder::assignment(std::size_t index) const {
  Assignment result(graph_->num_variables());
  for (std::size_t v = 0; v < result.size(); ++v) result[v] = states_[v * count_ + index];
  return result;
}

void Decoder::extend(Semiring semiring, Scope known, const Table& a, const Table& b) {
  find_axes(*graph_, {known, a.scope, b.scope}, axes_);
  const auto free = std::span(axes_).subspan(known.size());
  if (free.empty()) return;
  for (std::size_t i = 0; i < count_; ++i) draws_[i] = {0, 0, random_->uniform(), i};
  for (const Axis& axis : std::span(axes_).first(known.size())) {
    const auto given = states(axis.variable);
    for (std::size_t i = 0; i < count_; ++i) {
      draws_[i].a_offset += given[i] * axis.strides[1];
      draws_[i].b_offset += given[i] * axis.strides[2];
    }
  }
  // Draws from one long row are sorted, so that they share a walk along it.
  const std::size_t length = joint_states(free);
  if (length > 16) std::sort(draws_.begin(), draws_.end());
  const auto choose_range = [&](std::size_t /*part*/, std::size_t begin, std::size_t end) {
    for (std::size_t next = begin + 1; begin < end; begin = next++) {
      while (length > 16 && next < end && draws_[next].a_offset == draws_[begin].a_offset &&
             draws_[next].b_offset == draws_[begin].b_offset) {
        ++next;
      }
      choose(semiring, free, a, b, std::span(draws_).subspan(begin, next - begin));
    }
  };
  if (count_ < 1024) return choose_range(0, 0, count_);
  pool_->for_ranges(count_, choose_range);
}

// The draws share their offsets, and their uniform numbers rise.
void Decoder::choose(Semiring semiring, std::span<const Axis> free, const Table& a, const Table& b,
                     std::span<const Draw> draws) {
  const double* const x = a.data + draws[0].a_offset;
  const double* const y = b.data + draws[0].b_offset;
  const std::size_t length = joint_states(free);
  Odometer term(free);
  const auto settle = [&](const Draw& draw, const Odometer& at) {
    for (std::size_t k = 0; k < free.size(); ++k)
      states(free[k].variable)[draw.index] = at.state(k);
  };

  double peak = forbidden;
  std::size_t best = 0;
  for (std::size_t k = 0; k < length && semiring != Semiring::scaled; ++k, term.advance()) {
    const double score = x[term.offset(1)] + y[term.offset(2)];
    if (score > peak) best = k;
    peak = std::max(peak, score);
  }
  if (semiring == Semiring::log_max) {
    for (const Draw& draw : draws) settle(draw, Odometer(free, best));
    return;
  }

  const auto weight = [&] {
    return semiring == Semiring::scaled ? x[term.offset(1)] * y[term.offset(2)]
                                        : std::exp(x[term.offset(1)] + y[term.offset(2)] - peak);
  };
  double total = 0;
  for (std::size_t k = 0; k < length; ++k, term.advance()) total += weight();
  // The same additions reach the same total, which is above every draw's share of it.
  for (double sum = 0; !draws.empty(); term.advance()) {
    sum += weight();
    for (; !draws.empty() && draws[0].uniform * total < sum; draws = draws.subspan(1)) {
      settle(draws[0], term);
    }
  }
}

}  // namespace sepset
