#include "graph/graph_problem.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "features/row_counts.hpp"
#include "graph/graph_evaluator.hpp"
#include "vector_ops.hpp"

namespace sepset::crf {

GraphProblem::GraphProblem(CompiledGraphs& graphs, const GraphExamples& examples)
    : MappedProblem(std::move(graphs.features), graphs.layout.row_size),
      examples_(&examples),
      pieces_(graphs.pieces),

      memories_(pieces_.size()) {
  std::vector<std::uint32_t> selected;
  for (const Piece& piece : pieces_) {
    if (piece.loss == GraphLoss::pseudo_likelihood && !links_.contains(piece.wiring)) {
      links_[piece.wiring] = links_of(piece.wiring->structure());
    }
    has_hidden_ = has_hidden_ || piece.is_partial;

    selected.clear();
    const bool is_averaged = !piece.is_partial && piece.samples.size() != 1;
    frequencies_.add_row(is_averaged ? count_frequencies(piece) : std::vector<Frequency>());
    if (is_averaged) {
      selected = {static_cast<std::uint32_t>(piece.wiring->num_potentials())};
    } else if (!piece.is_partial) {
      select(piece, examples.labels(piece.graph, piece.samples[0].labelling), selected);
    }
    add_example(selected, piece.importance);
    sizes_.push_back({static_cast<std::uint32_t>(piece.wiring->num_potentials() +
                                                 (is_averaged ? features_.stride : 0)),
                      static_cast<std::uint32_t>(piece.wiring->structure().num_variables())});
  }
  if (has_hidden_ && decodes(pieces_[0].loss)) {
    completions_.resize(pieces_.size());
    complete_labels(Buffer<double>(features_.num_weights, 0), ThreadPool(1));
  }
}

void GraphProblem::select_site(const Piece& piece, Variable variable, std::span<const State> labels,
                               std::vector<std::uint32_t>& selected) const {
  selected.push_back(static_cast<std::uint32_t>(variable * features_.stride + labels[variable]));
  for (const Link link : links_.at(piece.wiring)[variable]) {
    selected.push_back(piece.wiring->selected(link.factor, labels));
  }
}

void GraphProblem::select(const Piece& piece, std::span<const State> labels,
                          std::vector<std::uint32_t>& selected) const {
  selected.clear();
  if (piece.loss != GraphLoss::pseudo_likelihood) return piece.wiring->select(labels, selected);
  for (Variable v = 0; v < labels.size(); ++v) select_site(piece, v, labels, selected);
}

std::vector<GraphProblem::Frequency> GraphProblem::count_frequencies(const Piece& piece) const {
  RowCounts shares(piece.wiring->num_potentials());
  std::vector<std::uint32_t> selected;
  const GraphStructure& structure = piece.wiring->structure();
  const auto labels = [&](std::size_t k) { return examples_->labels(piece.graph, k); };
  LabelTally tally(*examples_, piece.graph, piece.samples);
  for (Variable v = 0; v < structure.num_variables(); ++v) {
    for (const auto [k, share] : tally.on({&v, 1}))
      shares.add(v * features_.stride + labels(k)[v], share);
  }
  for (std::size_t f = 0; f < structure.num_factors(); ++f) {
    for (const auto [k, share] : tally.on(structure.scope(f)))
      shares.add(piece.wiring->selected(f, labels(k)), share);
  }
  for (const Site& site : piece.sites) {
    selected.clear();
    select_site(piece, site.variable, labels(site.labelling), selected);
    for (const std::uint32_t potential : selected) shares.add(potential, site.share);
  }
  std::vector<Frequency> frequencies;
  shares.drain(0, [&](std::uint32_t at, double share) { frequencies.push_back({at, share}); });
  return frequencies;
}

// To the optimisers this means that the loss is convex.
bool GraphProblem::is_fully_observed() const {
  return std::ranges::all_of(pieces_, [](const Piece& piece) {
    const bool is_convex =
        piece.method == GraphMethod::exact || piece.method == GraphMethod::tree_reweighted;
    return is_local(piece.loss) || decodes(piece.loss) || (is_convex && !piece.is_partial);
  });
}

bool GraphProblem::use_surrogate(GraphMethod method) {
  bool has_any = false;
  for (Piece& piece : pieces_) {
    if (piece.loss != GraphLoss::automatic || piece.method == GraphMethod::exact) continue;
    piece.method = method;
    has_any = true;
  }
  return has_any;
}

std::span<const std::uint32_t> GraphProblem::observed(std::size_t example) const {
  const bool is_completed = !completions_.empty() && pieces_[example].is_partial;
  return is_completed ? completions_[example].observed : MappedProblem::observed(example);
}

// As for chains: the joint factors, which hold each label twice or more, matter only if they have
// changed more than the variables show. With hidden variables the marginals are the gradient, and
// the loss curves about as much as that is large.
Problem::Change GraphProblem::measure(std::size_t example, std::span<const float> marginals,
                                      std::span<const float> change) const {
  constexpr std::size_t most_estimated = 150;  // In a larger graph, features recur too often.
  const Piece& piece = pieces_[example];
  const auto divergence = [&](std::size_t begin, std::size_t end) {
    const float* const p = marginals.data() + begin;
    return piece.is_partial ? relative_change(p, change.data() + begin, end - begin) / 2
                            : soft_divergence(p, change.data() + begin, end - begin);
  };
  const std::size_t variables = num_variables(example);
  const std::size_t split = variables * features_.stride;
  const bool estimates = variables <= most_estimated && frequencies_[example].empty();
  return {std::max(divergence(0, split), divergence(split, change.size()) / 2),
          estimates ? features_.squared_adjoint(piece.graph, change.data()) : 0};
}

// The error of log Z is about the square of that of the marginals. A small problem can afford more.
void GraphProblem::prepare(const FitOptions& options) {
  constexpr std::size_t small_problem = 50000;
  const bool is_small = total_potentials(*this) < small_problem;
  solver_options_ = {
      .max_iterations = is_small ? 1000U : 100U,
      .tolerance = is_small ? 1e-6 : std::clamp(std::sqrt(options.tolerance) / 10, 1e-6, 1e-2),
      .seed = options.seed,
      .stop = options.stop};
  memories_.assign(pieces_.size(), {});
}

bool GraphProblem::complete_labels(std::span<const double> weights, const ThreadPool& pool) {
  std::atomic<bool> has_changed = false;
  pool.for_ranges(pieces_.size(), [&](std::size_t /*part*/, std::size_t begin, std::size_t end) {
    GraphEvaluator<double> evaluator(*this);
    for (std::size_t e = begin; e < end; ++e) {
      throw_if_cancelled(solver_options_.stop);
      if (!pieces_[e].is_partial) continue;
      const std::span<const State> labels = evaluator.best_completion(e, weights);
      if (std::ranges::equal(labels, completions_[e].labels)) continue;
      has_changed = true;
      completions_[e].labels.assign(labels.begin(), labels.end());
      select(pieces_[e], labels, completions_[e].observed);
    }
  });
  return has_changed;
}

std::size_t GraphProblem::unsettled_graphs() const {
  std::vector<bool> is_unsettled(examples_->num_graphs());
  for (std::size_t e = 0; e < pieces_.size(); ++e) {
    const bool passes_messages = pieces_[e].method != GraphMethod::gibbs;
    if (passes_messages && !memories_[e].is_settled) is_unsettled[pieces_[e].graph] = true;
  }
  return static_cast<std::size_t>(std::ranges::count(is_unsettled, true));
}

std::unique_ptr<Evaluator<float>> GraphProblem::make_evaluator(
    std::type_identity<float> /*scalar*/) const {
  return std::make_unique<GraphEvaluator<float>>(*this);
}

std::unique_ptr<Evaluator<double>> GraphProblem::make_evaluator(
    std::type_identity<double> /*scalar*/) const {
  return std::make_unique<GraphEvaluator<double>>(*this);
}

}  // namespace sepset::crf
