#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "sepset/learning/attribute_features.hpp"
#include "sepset/learning/fit.hpp"
#include "sepset/learning/graph/examples.hpp"
#include "sepset/learning/graph/weights.hpp"

namespace sepset {

enum class GraphLoss {
  automatic,               // For each graph, exact if that is cheap and otherwise a surrogate.
  exact,                   // -log p(labels), on a forest or a junction tree.
  bethe,                   // The same with the log Z of loopy BP,
  trw,                     // of tree-reweighted BP, which is convex and an upper bound,
  mean_field,              // or of mean field.
  pseudo_likelihood,       // Each variable given all the others (Besag, 1975).
  piecewise,               // Each factor normalised alone (Sutton and McCallum, 2005).
  contrastive_divergence,  // The gradient from persistent Gibbs chains (Tieleman, 2008).
  perceptron,              // Averaged (Collins, 2002).
  max_margin,              // The hinge, with a margin of 1 for each wrong label.
};

[[nodiscard]] std::string_view name_of(GraphLoss loss);

struct GraphTrainingOptions {
  GraphLoss loss = GraphLoss::automatic;
  FitOptions fit;  // Algorithm::automatic is the one that suits the loss.
  // Takes the place of fit.tolerance for the losses that are noisy or have corners: mean field,
  // contrastive divergence and max-margin.
  double rough_tolerance = 0.01;
  // `transitions` gives each bias a weight for every entry, and a feature those it is seen with.
  UnseenWeights unseen_weights = UnseenWeights::transitions;
  double min_count = 0;  // How often a feature must be seen with an entry to get a weight for it.
  const GraphWeights* kept = nullptr;  // Those that are not 0 in it exist in any case.
};

struct GraphTrainingResult : FitSummary {
  GraphWeights weights;
  std::size_t num_weights = 0;       // That were fitted, those that ended at 0 included.
  std::size_t exact_graphs = 0;      // On how many of the graphs inference was exact.
  std::size_t unsettled_graphs = 0;  // On how many the messages had not converged in the end.
  // For GraphPredictor: the loss that was asked for, or the surrogate that `automatic` settled on.
  GraphLoss loss = GraphLoss::automatic;
};

// Minimises the summed loss of all labellings, plus the penalty. Faults in the examples are
// reported before training starts.
[[nodiscard]] GraphTrainingResult train_graph_crf(const GraphSchema& schema,
                                                  const GraphExamples& examples,
                                                  const GraphTrainingOptions& options = {});

// The same in steps, for callers who watch the weights or bring an optimiser.
class GraphLearner {
 public:
  // Checks the examples, and compiles their features and structures. They must outlive it.
  GraphLearner(const GraphSchema& schema, const GraphExamples& examples,
               const GraphTrainingOptions& options = {});
  GraphLearner(GraphLearner&&) noexcept;
  GraphLearner& operator=(GraphLearner&&) noexcept;
  ~GraphLearner();

  // Starts from 0, or near it if hidden states need to be told apart.
  [[nodiscard]] GraphTrainingResult train();
  // With other settings than options.fit, and from these weights unless they are empty.
  [[nodiscard]] GraphTrainingResult train(const FitOptions& options,
                                          std::span<const double> start = {});

  // The same for a problem that wraps this one, as those of adapted_problems.hpp do.
  [[nodiscard]] FitResult minimise(const Problem& adapted, const FitOptions& options,
                                   std::span<const double> start = {});

  // A graph with variables and one labelling is one of its examples. It keeps messages between
  // calls, so only one optimiser may use it at a time.
  [[nodiscard]] const Problem& problem() const;
  // Hands it over, once, to be wrapped. The two must then live as long as either is used.
  [[nodiscard]] std::unique_ptr<Problem> take_problem();
  // As in GraphTrainingResult, for the latest run.
  [[nodiscard]] GraphLoss final_loss() const;
  [[nodiscard]] std::size_t exact_graphs() const;
  [[nodiscard]] std::size_t unsettled_graphs() const;
  [[nodiscard]] std::size_t num_weights() const;  // Without the gaps in the problem's vector.
  // The problem's vector, as FitProgress::weights gives it, in rows.
  [[nodiscard]] GraphWeights unpack(std::span<const double> weights) const;
  // The reverse, for weights of the same schema. Those that do not exist here are left out.
  [[nodiscard]] Buffer<double> pack(const GraphWeights& weights) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace sepset
