#pragma once

#include <functional>
#include <memory>

#include "sepset/models/sequence/tagger.hpp"
#include "training/training_data.hpp"

// All that differs between structures. Each has a file that defines its StructureRules.
namespace sepset {

// What an optimiser solves, and how its weights become a model's.
struct StructureProblem {
  std::unique_ptr<Problem> problem;
  std::size_t num_weights = 0;  // Without the gaps that the optimiser's vector has.
  Buffer<double> base;          // The plan's base, if it has one, as the optimiser's vector.
  std::function<LearntWeights(std::span<const double>)> unpack;

  // For a loss that has an optimiser of its own. It is given the problem with any adapters.
  std::function<FitResult(const Problem&, const FitOptions&, std::span<const double>)> minimise =
      fit;
  std::function<GraphCounts()> count_graphs = [] { return GraphCounts(); };
};

// One thread's workspace for tagging.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Tags the sequences from `first` on: one, or for a structure with documents a whole document.
  // Throws Impossible if no labels are allowed.
  virtual void tag(const Corpus& corpus, const Observations& observations, std::size_t first,
                   std::span<Tagging> taggings) = 0;
  // With the chain of the sequence tagged last, if the model is a chain.
  [[nodiscard]] virtual ChainSolver<float>* solver() { return nullptr; }
};

template <class Kind>
std::unique_ptr<Decoder> new_decoder(const SequenceModel& model, const TagOptions& options) {
  return std::make_unique<Kind>(model, options);
}

// A passage with the labels that it was given, and the sequence of it that is to be explained.
struct TaggedPassage {
  const Corpus& corpus;
  std::size_t first;
  std::span<const Tagging> taggings;
  std::size_t sequence;
};

// A factor of one token's label, with the label at its other end as tagged.
struct Neighbour {
  std::string relation;  // As "after B-NP".
  const ChainWeights* weights;
  Label label;
  // Of the weights for the token's labels. Without one, the neighbour's label follows the token's.
  std::optional<std::size_t> row;
  std::optional<std::size_t> edge_token;  // In the corpus, if its edge attributes apply.
};
using Neighbours = std::vector<std::vector<Neighbour>>;  // Of each token of a sequence.

// Whatever is asked of a structure that lacks the ability is refused, before any work.
struct Abilities {
  bool other_models = false;  // Than the CRF.
  bool other_losses = false;  // Than the exact likelihood.
  bool topology = false;
  bool edge_attributes = false;
  bool label_sets = false;     // By with_label_sets(), unless make_problem() takes the sets away.
  bool class_weights = false;  // Its problem must suit with_offsets().
  bool continuation = false;
  bool nbest = false;
  bool spans = false;  // Well-formed ones, with their confidence.
  bool explanations = false;
};

struct StructureRules {
  std::string_view title;
  StructureOptions defaults;  // Not 0 for the settings that it reads.
  bool reads_heads = false;
  bool reads_second_label = false;
  bool reads_words = false;  // Column 0, even if the template does not.
  Abilities can;

  // May take the observations, which are not used afterwards.
  StructureProblem (*make_problem)(const TrainingPlan& plan, LabelledData& data,
                                   const ThreadPool& pool) = nullptr;
  std::unique_ptr<Decoder> (*make_decoder)(const SequenceModel& model,
                                           const TagOptions& options) = nullptr;
  // If it can give explanations.
  Neighbours (*neighbours)(const SequenceModel& model, const TaggedPassage& tagged) = nullptr;
  // Whether the model has the groups of weights that the decoder counts on.
  bool (*fits)(const SequenceModel& model) = nullptr;
};

[[nodiscard]] StructureRules chain_rules();
[[nodiscard]] StructureRules chain2_rules();
[[nodiscard]] StructureRules tree_rules();
[[nodiscard]] StructureRules skip_chain_rules();
[[nodiscard]] StructureRules factorial_rules();
[[nodiscard]] StructureRules semi_markov_rules();

[[nodiscard]] StructureRules rules_of(Structure structure);

// With the defaults filled in. Throws if a setting is not the structure's.
[[nodiscard]] StructureOptions resolved(StructureOptions options);

// If `is_asked`, throws unless the structure has the ability. `what` follows "cannot".
void require_ability(Structure structure, bool Abilities::* ability, bool is_asked,
                     std::string_view what);

// Adds what the structure reads of a file.
[[nodiscard]] CorpusNeeds with_needs_of(const StructureOptions& structure, CorpusNeeds needs);

// Throws unless the corpus has what the structure reads, with labels or without.
void check_corpus(Structure structure, const Corpus& corpus, bool with_labels);

}  // namespace sepset
