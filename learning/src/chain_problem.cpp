#include "sepset/learning/chain_problem.hpp"

#include <fmt/core.h>

#include <cmath>

#include "chain_covariance.hpp"
#include "sepset/inference/chain_solver.hpp"
#include "vector_ops.hpp"

namespace sepset {

std::vector<Label> Labelling::previous_labels(std::span<const std::size_t> starts) const {
  std::vector<Label> previous(labels.size());
  for (std::size_t s = 0; s + 1 < starts.size(); ++s) {
    previous[starts[s]] = AllowedTransitions::boundary;
    std::copy(&labels[starts[s]], &labels[starts[s + 1] - 1], previous.data() + starts[s] + 1);
  }
  return previous;
}

void Labelling::check(std::span<const std::size_t> starts,
                      const AllowedTransitions& allowed) const {
  const std::size_t sequences = starts.size() - 1;
  if (sequences == 0) throw Error("there are no sequences to learn from.");
  if (labels.size() != starts.back() || (!importance.empty() && importance.size() != sequences)) {
    throw Error(fmt::format("{} labels and {} importances do not fit {} positions in {} sequences.",
                            labels.size(), importance.size(), starts.back(), sequences));
  }
  const auto is_set = [&](std::uint32_t set) {
    return set == known || (set < sets.size() && !sets[set].empty());
  };
  if ((is_partial() && set_of.size() != labels.size()) || !std::ranges::all_of(set_of, is_set) ||
      std::ranges::any_of(sets.values(), [&](Label j) { return j >= num_labels; })) {
    throw Error("the sets of labels do not fit the positions and labels.");
  }
  for (std::size_t s = 0; s < sequences; ++s) {
    if (starts[s + 1] <= starts[s]) throw Error(fmt::format("sequence {} is empty.", s));
    if (importance_of(s) < 0 || !std::isfinite(importance_of(s))) {
      throw Error(
          fmt::format("sequence {} has importance {}, which must be finite and not negative.", s,
                      importance[s]));
    }
    for (std::size_t t = starts[s]; t < starts[s + 1]; ++t) {
      if (labels[t] < num_labels) continue;
      throw Error(fmt::format("sequence {} has label {}, but there are only {} labels.", s,
                              labels[t], num_labels));
    }
    if (!allowed.allows(std::span(labels).subspan(starts[s], starts[s + 1] - starts[s])))
      throw Error(fmt::format("sequence {} has a transition that is not allowed.", s));
  }
}

void ChainProblem::list_selected(std::size_t example, const Label* labels,
                                 std::vector<std::uint32_t>& selected) const {
  selected.clear();
  const Example& first = examples_[example];
  const std::size_t stride = features_.stride;
  const std::size_t matrix_step = features_.shared_weights > 0 ? 0 : num_labels_ * stride;
  for (std::size_t s = first.sequence, t = 0; s < examples_[example + 1].sequence; ++s) {
    for (const std::size_t begin = t; first.position + t < starts_[s + 1]; ++t) {
      selected.push_back(static_cast<std::uint32_t>(t * stride + labels[t]));
      if (t == begin) continue;
      const std::size_t matrix = length(example) * stride + (t - 1) * matrix_step;
      selected.push_back(static_cast<std::uint32_t>(matrix + labels[t - 1] * stride + labels[t]));
    }
  }
}

template <class T>
class ChainProblem::ChainEvaluator final : public MappedEvaluator<T> {
 public:
  explicit ChainEvaluator(const ChainProblem& problem)
      : MappedEvaluator<T>(problem), problem_(&problem) {}

  double marginals(std::size_t example, std::span<const T> potentials, std::span<T> out) override {
    const FeatureMap& features = problem_->features_;
    const BasicChain<T> chain = chain_of(example, restricted(example, potentials));
    const std::size_t num_states = chain.states.size();
    const Example& first = problem_->examples_[example];
    if (const std::size_t last = problem_->examples_[example + 1].sequence;
        last > first.sequence + 1) {
      starts_.clear();
      for (std::size_t s = first.sequence; s <= last; ++s)
        starts_.push_back(problem_->starts_[s] - first.position);
      const std::size_t split = std::min(num_states, out.size());
      return solver_.solve_batch(chain, starts_, out.first(split), out.subspan(split));
    }
    solver_.load(chain);
    if (!out.empty()) {
      solver_.state_marginals(out.first(num_states));
      if (features.shared_weights > 0) {
        solver_.summed_pair_marginals(out.subspan(num_states));
      } else {
        solver_.pair_marginals(out.subspan(num_states));
      }
    }
    return solver_.log_partition();
  }

  void best(std::size_t example, std::span<const T> potentials,
            std::vector<std::uint32_t>& selected) override {
    path_.resize(problem_->length(example));
    for_each_sequence(example, restricted(example, potentials),
                      [&](std::size_t first, std::size_t length) {
                        solver_.viterbi(std::span(path_).subspan(first, length));
                      });
    problem_->list_selected(example, path_.data(), selected);
  }

  // Takes the chain that marginals() left loaded, which a batch does not.
  bool differentiate(std::size_t example, std::span<const T> /*potentials*/,
                     std::span<const T> direction, std::span<T> marginals) override {
    constexpr std::size_t most_pairs = 10'000'000;
    const BasicChain<T> chain = chain_of(example, direction);
    const std::size_t size = (chain.length - 1) * chain.num_labels * chain.stride;
    if (solver_.chain().length != chain.length || size > most_pairs) return false;
    if constexpr (std::is_same_v<T, double>) {
      pairs_.resize(size);
      solver_.pair_marginals(pairs_);
      differentiate_marginals(chain, pairs_, marginals);
    }
    return std::is_same_v<T, double>;
  }

 private:
  // The optimisers multiply potentials by marginals, and so must not see -inf.
  std::span<const T> restricted(std::size_t example, std::span<const T> potentials) {
    const AllowedTransitions& allowed = problem_->allowed_;
    if (allowed.allows_all()) return potentials;
    copy_.assign(potentials.begin(), potentials.end());
    const Example& record = problem_->examples_[example];
    const std::size_t stride = problem_->features_.stride;
    const auto row = [&](std::size_t position) {
      return &copy_[(position - record.position) * stride];
    };
    for (std::size_t s = record.sequence; s < problem_->examples_[example + 1].sequence; ++s) {
      allowed.restrict_successors(AllowedTransitions::boundary, row(problem_->starts_[s]));
      allowed.restrict_ends(row(problem_->starts_[s + 1] - 1));
    }
    allowed.restrict_matrices(std::span(copy_).subspan(problem_->length(example) * stride), stride);
    return copy_;
  }

  [[nodiscard]] BasicChain<T> chain_of(std::size_t example, std::span<const T> potentials) const {
    const std::size_t length = problem_->length(example);
    const std::size_t stride = problem_->features_.stride;
    return {.length = length,
            .num_labels = problem_->num_labels_,
            .states = potentials.first(length * stride),
            .transitions = potentials.subspan(length * stride),
            .stride = stride};
  }

  // Loads each of the example's sequences, and calls visit(its first position, its length).
  void for_each_sequence(std::size_t example, std::span<const T> potentials, auto visit) {
    const Example& record = problem_->examples_[example];
    BasicChain<T> chain = chain_of(example, potentials);
    for (std::size_t s = record.sequence; s < problem_->examples_[example + 1].sequence; ++s) {
      const std::size_t first = problem_->starts_[s] - record.position;
      chain.length = problem_->starts_[s + 1] - problem_->starts_[s];
      chain.states = potentials.subspan(first * chain.stride, chain.length * chain.stride);
      solver_.load(chain);
      visit(first, chain.length);
    }
  }

  const ChainProblem* problem_;
  ChainSolver<T> solver_;
  std::vector<std::size_t> starts_;
  Path path_;
  Buffer<T> copy_;
  Buffer<T> pairs_;
};

ChainProblem::ChainProblem(FeatureMap features, std::vector<std::size_t> starts,
                           const Labelling& labelling, AllowedTransitions allowed)
    : MappedProblem(std::move(features), labelling.num_labels, 2 * labelling.labels.size()),
      starts_(std::move(starts)),
      num_labels_(labelling.num_labels),
      allowed_(std::move(allowed)) {
  labelling.check(starts_, allowed_);
  form_examples(labelling);
  std::vector<std::uint32_t> selected;
  for (std::size_t e = 0; e + 1 < examples_.size(); ++e) {
    list_selected(e, &labelling.labels[examples_[e].position], selected);
    add_example(selected, labelling.importance_of(examples_[e].sequence));
  }
}

// A batch has twice as many positions as labels, so its matrix is the lesser part of its
// potentials.
// A small corpus gets smaller ones, to leave dual ascent some hundreds of steps in a pass.
void ChainProblem::form_examples(const Labelling& labelling) {
  constexpr std::size_t fewest_labels_for_batches = 128;
  const bool batches = features_.shared_weights > 0 && num_labels_ >= fewest_labels_for_batches;
  const std::size_t batch_positions = std::min(2 * num_labels_, starts_.back() / 300);
  std::vector<std::size_t> firsts;
  for (std::size_t s = 0; s < starts_.size(); ++s) {
    const bool is_end = s + 1 == starts_.size();
    if (batches && s > 0 && !is_end &&
        labelling.importance_of(s) == labelling.importance_of(s - 1) &&
        starts_[s] - examples_.back().position < batch_positions) {
      continue;
    }
    examples_.push_back({s, starts_[s]});
    firsts.push_back(s);
  }
  features_.join_examples(firsts);
}

// The divergence is taken position by position, as if the labels were independent. The pairs, which
// hold each label twice, matter only if they have changed more than that shows.
Problem::Change ChainProblem::measure(std::size_t example, std::span<const float> marginals,
                                      std::span<const float> change) const {
  const std::size_t states = length(example) * features_.stride;
  const double divergence = std::max(
      soft_divergence(marginals.data(), change.data(), states),
      soft_divergence(marginals.data() + states, change.data() + states, change.size() - states) /
          2);
  // In a long sequence the same feature recurs too often for squared_adjoint() to be near.
  constexpr std::size_t longest_estimated = 150;
  return {divergence, length(example) > longest_estimated
                          ? 0
                          : features_.squared_adjoint(example, change.data())};
}

std::unique_ptr<Evaluator<float>> ChainProblem::make_evaluator(
    std::type_identity<float> /*scalar*/) const {
  return std::make_unique<ChainEvaluator<float>>(*this);
}

std::unique_ptr<Evaluator<double>> ChainProblem::make_evaluator(
    std::type_identity<double> /*scalar*/) const {
  return std::make_unique<ChainEvaluator<double>>(*this);
}

}  // namespace sepset
