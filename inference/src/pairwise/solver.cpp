#include "pairwise/solver.hpp"

#include <algorithm>
#include <cmath>

#include "sepset/graph/support/budget.hpp"

namespace sepset::pairwise {
namespace {

// Raises the damping whenever some iterations in a row have made no progress.
class Damping {
 public:
  [[nodiscard]] double weight() const { return weight_; }

  // Returns the residual: what the change would have been without damping.
  double observe(double change) {
    const double residual = change / (1 - weight_);
    if (residual < 0.9 * least_) {
      least_ = residual;
      stalled_ = 0;
    } else if (++stalled_ == patience_) {
      weight_ = std::min(most, (1 + weight_) / 2);
      patience_ *= 4;
    }
    return residual;
  }

 private:
  static constexpr double most = 0.875;
  double weight_ = 0;
  double least_ = unlimited;
  std::size_t stalled_ = 0;
  std::size_t patience_ = 3;
};

// Calls visit(slot, its variable's states) for each message of a forward sweep.
void for_each_forward(const Plan& plan, auto visit) {
  for (const Node& node : std::span(plan.nodes).first(plan.num_nodes())) {
    for (std::size_t s = node.first_slot; s < node.first_later; ++s) visit(s, node.states);
  }
}

std::size_t forward_numbers(const Plan& plan) {
  std::size_t count = 0;
  for_each_forward(plan, [&](std::size_t /*slot*/, State states) { count += states; });
  return count;
}

}  // namespace

template <class T>
void Solver<T>::load(const Plan& plan, std::span<const T> potentials) {
  work_.plan = &plan;
  work_.potentials = potentials;
  work_.tables.clear();
  for (const Table& table : plan.tables) {
    const std::size_t key = (potentials.size() - table.offset) / plan.stride;
    if (key >= work_.known_at.size()) work_.known_at.resize(key + 1);
    if (work_.known_at[key] == 0) {
      work_.known_tables.emplace_back();
      work_.known_at[key] = static_cast<std::uint32_t>(work_.known_tables.size());
    }
    work_.tables.push_back(work_.known_at[key] - 1);
  }
  work_.matrices.resize(2 * plan.tables.size());
  make_room(work_.incoming, plan.slots.size() * plan.stride);
  make_room(work_.cavities, (plan.slots.size() + 1) * plan.stride);
  make_room(work_.peaks, plan.slots.size());
  make_room(work_.scratch, 2 * plan.stride);
  if (!kernels_->load(work_)) {
    throw Error("the potentials hold NaN or +inf; a log-potential is finite or -inf.");
  }
}

template <class T>
void Solver<T>::enter(Arithmetic arithmetic) {
  arithmetic_ = arithmetic;
  kernels_->enter(work_, arithmetic);
}

template <class T>
SweepResult Solver<T>::sweep(const SweepRequest<T>& request) {
  SweepResult result = kernels_->sweep(work_, arithmetic_, request);
  result.log_partition += work_.shift;
  if (result.accurate && !std::isfinite(result.log_partition)) throw Impossible();
  return result;
}

template <class T>
T* Solver<T>::own_beliefs() {
  make_room(beliefs_, work_.plan->num_nodes() * work_.plan->stride);
  return beliefs_.data();
}

template <class T>
void Solver<T>::start_messages(const std::vector<float>* warm) {
  const Plan& plan = *work_.plan;
  const bool is_scaled = arithmetic_ == Arithmetic::scaled;
  const bool is_warm = warm != nullptr && warm->size() == forward_numbers(plan);
  const float* next = is_warm ? warm->data() : nullptr;
  for_each_forward(plan, [&](std::size_t slot, State states) {
    T* const row = &work_.incoming[slot * plan.stride];
    std::fill_n(row, plan.stride, is_scaled ? 1 : 0);
    if (!is_warm) return;
    std::copy_n(std::exchange(next, next + states), states, row);
    for (std::size_t j = 0; j < states && !is_scaled; ++j) row[j] = std::log(row[j]);
  });
}

// No message is kept as 0, which would forbid its state under the next potentials too.
template <class T>
void Solver<T>::keep_messages(std::vector<float>& warm) const {
  const Plan& plan = *work_.plan;
  warm.resize(forward_numbers(plan));
  float* next = warm.data();
  for_each_forward(plan, [&](std::size_t slot, State states) {
    next = std::copy_n(&work_.incoming[slot * plan.stride], states, next);
  });
  if (arithmetic_ != Arithmetic::scaled) {
    for (float& number : warm) number = std::exp(number);
  }
  for (float& number : warm) number = std::max(number, 1e-30F);
}

template <class T>
std::optional<GraphSolution> Solver<T>::pass_twice(T* beliefs) {
  const SweepResult upward = sweep({});
  if (!upward.accurate) return std::nullopt;
  if (beliefs != nullptr && !sweep({.forward = true, .beliefs = beliefs}).accurate) {
    return std::nullopt;
  }
  return GraphSolution{.log_partition = upward.log_partition, .iterations = 1};
}

// The backward messages follow from the forward ones. So where the beliefs after both sweeps agree,
// nothing is changing any more. Only the backward sweep is damped, which keeps the free energy
// of the forward one right.
template <class T>
std::optional<GraphSolution> Solver<T>::iterate(T* beliefs, const GraphSolverOptions& options) {
  GraphSolution solution{.guarantee = Guarantee::estimate};
  Damping damping;
  do {
    throw_if_cancelled(options.stop);
    if (!sweep({.beliefs = beliefs, .damping = static_cast<T>(damping.weight())}).accurate) {
      return std::nullopt;
    }
    const SweepResult result = sweep({.forward = true, .beliefs = beliefs, .compare = true});
    if (!result.accurate) return std::nullopt;
    solution.log_partition = result.log_partition;
    solution.converged = damping.observe(result.change) <= options.tolerance;
  } while (++solution.iterations < options.max_iterations && !solution.converged);
  return solution;
}

template <class T>
bool Solver<T>::add_table_marginals(std::span<T> out) {
  const Plan& plan = *work_.plan;
  const std::size_t stride = plan.stride;
  std::ranges::fill(out.subspan(plan.num_nodes() * stride), 0);
  for (const auto& [variable, states, offset] : plan.unary_factors) {
    for (std::size_t j = 0; j < states; ++j) out[offset + j] += out[variable * stride + j];
  }
  if (arithmetic_ == Arithmetic::scaled) return kernels_->add_pair_marginals(work_, out.data());
  for (const Table& table : plan.tables) {
    for (std::size_t e = table.first_edge; e < table.first_edge + table.num_edges; ++e) {
      kernels_->add_softmax(
          {.table = &work_.potentials[table.offset],
           .scale = 1,
           .left = {&work_.cavities[e * stride], table.rows},
           .right = {&work_.cavities[(plan.num_edges() + e) * stride], table.columns},
           .stride = stride},
          scratch_, &out[table.offset]);
    }
  }
  return true;
}

template <class T>
std::optional<GraphSolution> Solver<T>::sum_product(std::span<T> out,
                                                    const GraphSolverOptions& options,
                                                    const std::vector<float>* warm) {
  std::optional<GraphSolution> solution;
  if (work_.plan->is_forest) {
    solution = pass_twice(out.empty() ? nullptr : out.data());
  } else {
    start_messages(warm);
    solution = iterate(out.empty() ? own_beliefs() : out.data(), options);
  }
  return solution && (out.empty() || add_table_marginals(out)) ? solution : std::nullopt;
}

template <class T>
GraphSolution Solver<T>::marginals(std::span<T> out, const GraphSolverOptions& options,
                                   std::vector<float>* warm) {
  if (work_.plan->is_forest) warm = nullptr;
  std::optional<GraphSolution> solution;
  for (Arithmetic next = Arithmetic::scaled; !solution; next = Arithmetic::log_sum) {
    enter(next);
    solution = sum_product(out, options, warm);
  }
  if (warm != nullptr) keep_messages(*warm);
  return *solution;
}

template <class T>
GraphSolution Solver<T>::best(const GraphStructure& structure, std::span<State> assignment,
                              const GraphSolverOptions& options) {
  enter(Arithmetic::max_plus);
  if (work_.plan->is_forest) {
    sweep({});
    kernels_->decode(work_, assignment.data());
    return {.log_partition = structure.log_score<T>(work_.potentials, assignment), .iterations = 1};
  }

  constexpr std::size_t patience = 20;  // Iterations that find nothing better.
  GraphSolution solution{.log_partition = forbidden, .guarantee = Guarantee::lower_bound};
  start_messages(nullptr);
  candidate_.resize(assignment.size());
  std::size_t last = patience;
  Damping damping;
  do {
    throw_if_cancelled(options.stop);
    sweep({.beliefs = own_beliefs(), .damping = static_cast<T>(damping.weight())});
    kernels_->decode(work_, candidate_.data());
    const double score = structure.log_score<T>(work_.potentials, candidate_);
    if (score > solution.log_partition || solution.iterations == 0) {
      std::ranges::copy(candidate_, assignment.begin());
      solution.log_partition = score;
      last = solution.iterations + patience;
    }
    const double change =
        sweep({.forward = true, .beliefs = own_beliefs(), .compare = true}).change;
    solution.converged = damping.observe(change) <= options.tolerance;
  } while (++solution.iterations < std::min(last, options.max_iterations) && !solution.converged);
  return solution;
}

template class Solver<float>;
template class Solver<double>;

}  // namespace sepset::pairwise
