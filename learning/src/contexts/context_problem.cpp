#include "contexts/context_problem.hpp"

#include <algorithm>

#include "sepset/graph/support/simd.hpp"
#include "sepset/inference/sparse_chain_solver.hpp"
#include "sepset/learning/row_placement.hpp"
#include "vector_ops.hpp"

namespace sepset {

std::size_t ContextProblem::for_each_map(std::size_t example, auto visit) const {
  std::size_t weight = 0;
  std::size_t potential = 0;
  for (std::size_t k = 0; k < values_.size(); ++k) {
    const FeatureMap& map = k == 0 ? features_ : further_maps_[k - 1];
    const std::size_t size = map.num_potentials(example);
    visit(Part{map, values_[k], weight, potential, size});
    weight += map.num_weights;
    potential += size;
  }
  return potential;
}

template <class T>
class ContextProblem::ContextEvaluator final : public Evaluator<T> {
 public:
  explicit ContextEvaluator(const ContextProblem& problem)
      : problem_(&problem), solver_(problem.graph_), links_(problem.graph_.links.size()) {}

  void potentials(std::size_t example, std::span<const T> weights, T threshold,
                  std::span<T> out) override {
    const std::size_t end = problem_->for_each_map(example, [&](const Part& part) {
      T* const own = &out[part.first_potential];
      part.map.apply(example, &weights[part.first_weight], threshold, own);
      if (part.value != 1) add_scaled<T>(part.value - 1, own, own, part.num_potentials);
    });
    std::ranges::fill(out.subspan(end), 0);
  }
  void adjoint(std::size_t example, std::span<const T> values, T scale,
               std::span<T> weights) override {
    problem_->for_each_map(example, [&](const Part& part) {
      part.map.add_adjoint(example, &values[part.first_potential], scale * part.value,
                           &weights[part.first_weight]);
    });
  }
  void tracked_adjoint(std::size_t example, std::span<const T> values, std::span<T> weights,
                       std::vector<WeightRun>& changed) override {
    problem_->for_each_map(example, [&](const Part& part) {
      scaled_.assign(part.num_potentials, 0);
      add_scaled<T>(part.value, &values[part.first_potential], scaled_.data(), scaled_.size());
      const std::size_t before = changed.size();
      part.map.add_tracked_adjoint(example, scaled_.data(), &weights[part.first_weight], changed);
      for (WeightRun& run : std::span(changed).subspan(before)) run.first += part.first_weight;
    });
  }
  void prefetch(std::size_t example) override {
    problem_->for_each_map(example, [&](const Part& part) { part.map.prefetch(example); });
  }
  void prefetch_weights(std::size_t example, std::span<const T> weights) override {
    problem_->for_each_map(example, [&](const Part& part) {
      part.map.prefetch_weights(example, &weights[part.first_weight]);
    });
  }

  double marginals(std::size_t example, std::span<const T> potentials, std::span<T> out) override {
    load(example, potentials);
    if (out.empty()) return solver_.log_partition();
    for (std::size_t k = 0; k < tables_.size(); ++k)
      solver_.table_marginals(k, out.subspan(layout_.tables[k], tables_[k].size()));
    solver_.link_marginals(links_);
    T* const transitions = &out[layout_.transitions];
    T* const triples = &out[layout_.triples];
    std::fill_n(transitions, problem_->features_.shared_weights, T{0});
    std::ranges::fill(out.subspan(layout_.triples), 0);
    for (const T* link = links_.data(); const auto sum : problem_->contexts_->link_weights()) {
      transitions[sum.transition] += *link;
      triples[sum.triple] += *link++;
    }
    return solver_.log_partition();
  }

  void best(std::size_t example, std::span<const T> potentials,
            std::vector<std::uint32_t>& selected) override {
    load(example, potentials);
    path_.resize(problem_->num_variables(example));
    solver_.viterbi(path_);
    problem_->list_selected(layout_, path_, selected);
  }

 private:
  void load(std::size_t example, std::span<const T> potentials) {
    problem_->lay_out(example, layout_);
    const T* const transitions = &potentials[layout_.transitions];
    const T* const triples = &potentials[layout_.triples];
    for (T* link = links_.data(); const auto sum : problem_->contexts_->link_weights())
      *link++ = transitions[sum.transition] + triples[sum.triple];
    solver_.set_link_scores(links_);

    const std::size_t length = problem_->num_variables(example);
    tables_.clear();
    for (const StateGraph::Table& table : problem_->graph_.tables) {
      tables_.push_back(
          potentials.subspan(layout_.tables[tables_.size()], length * padded(table.size)));
    }
    solver_.load(length, tables_);
  }

  const ContextProblem* problem_;
  SparseChainSolver<T> solver_;
  Buffer<T> links_;  // Their scores, and then their marginals.
  Buffer<T> scaled_;
  Layout layout_;
  std::vector<std::span<const T>> tables_;
  Path path_;
};

ContextProblem::ContextProblem(std::shared_ptr<const LabelContexts> contexts,
                               std::vector<FeatureMap> maps, std::vector<float> values,
                               std::vector<std::size_t> starts, std::span<const State> paths,
                               const Labelling& labelling)
    : MappedProblem(std::move(maps[0]), labelling.num_labels, (maps.size() + 1) * paths.size()),
      contexts_(std::move(contexts)),
      graph_(contexts_->graph()),
      further_maps_(std::move(maps)),
      values_(std::move(values)),
      starts_(std::move(starts)) {
  further_maps_.erase(further_maps_.begin());
  if (further_maps_.size() > graph_.tables.size()) graph_.tables.push_back(graph_.tables[1]);
  for_each_map(0, [&](const Part& part) {
    for (const auto [end, uses] : part.map.bands) bands_.push_back({part.first_weight + end, uses});
    hints_.reserve(part.first_weight + part.map.num_weights);
    for (const float hint : part.map.curvature_hints)
      hints_.push_back(part.value * part.value * hint);
  });
  features_.curvature_hints = Buffer<float>();
  for (FeatureMap& map : further_maps_) map.curvature_hints = Buffer<float>();

  Layout layout;
  std::vector<std::uint32_t> selected;
  for (std::size_t e = 0; e + 1 < starts_.size(); ++e) {
    require_countable(static_cast<double>(num_potentials(e)), "scores for one sequence");
    lay_out(e, layout);
    list_selected(layout, paths.subspan(starts_[e], num_variables(e)), selected);
    add_example(selected, labelling.importance_of(e));
  }
}

std::size_t ContextProblem::num_potentials(std::size_t example) const {
  const std::size_t stride = features_.stride;
  return (for_each_map(example, [](const Part&) {}) + stride - 1) / stride * stride;
}

void ContextProblem::lay_out(std::size_t example, Layout& layout) const {
  layout.tables.clear();
  for_each_map(example, [&](const Part& part) { layout.tables.push_back(part.first_potential); });
  layout.transitions = num_variables(example) * features_.stride;
  layout.triples = layout.tables.back();
}

void ContextProblem::list_selected(const Layout& layout, std::span<const State> path,
                                   std::vector<std::uint32_t>& selected) const {
  selected.clear();
  const auto select = [&](std::size_t at) { selected.push_back(static_cast<std::uint32_t>(at)); };
  for (std::size_t k = 0; k < graph_.tables.size(); ++k) {
    const StateGraph::Table& table = graph_.tables[k];
    for (std::size_t t = 0, stride = padded(table.size); t < path.size(); ++t)
      select(layout.tables[k] + t * stride + table.entries[path[t]]);
  }
  for (std::size_t t = 1; t < path.size(); ++t) {
    const auto [transition, triple] = contexts_->weights_between(path[t - 1], path[t]);
    select(layout.transitions + transition);
    select(layout.triples + triple);
  }
}

bool ContextProblem::has_nonnegative_features() const {
  return features_.is_nonnegative() &&
         std::ranges::all_of(further_maps_, &FeatureMap::is_nonnegative);
}

// As for a plain chain, the divergence is that of the labels, unless the other tables have changed
// more than that shows.
Problem::Change ContextProblem::measure(std::size_t example, std::span<const float> marginals,
                                        std::span<const float> change) const {
  constexpr std::size_t longest_estimated = 150;
  const std::size_t length = num_variables(example);
  Change measured{0, 0};
  for_each_map(example, [&](const Part& part) {
    const std::size_t at = part.first_potential;
    const double divergence =
        soft_divergence(&marginals[at], &change[at], part.num_potentials - part.map.shared_weights);
    measured.divergence = std::max(measured.divergence, at == 0 ? divergence : divergence / 2);
    if (length > longest_estimated) return;
    measured.squared_counts +=
        part.value * part.value * part.map.squared_adjoint(example, &change[at]);
  });
  return measured;
}

std::unique_ptr<Evaluator<float>> ContextProblem::make_evaluator(
    std::type_identity<float> /*scalar*/) const {
  return std::make_unique<ContextEvaluator<float>>(*this);
}

std::unique_ptr<Evaluator<double>> ContextProblem::make_evaluator(
    std::type_identity<double> /*scalar*/) const {
  return std::make_unique<ContextEvaluator<double>>(*this);
}

}  // namespace sepset
