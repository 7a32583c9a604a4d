#pragma once

#include <filesystem>
#include <string_view>

#include "sepset/graph/support/output_file.hpp"
#include "sepset/learning/chain_weights.hpp"
#include "sepset/models/sequence/corpus_reader.hpp"
#include "sepset/models/sequence/featurizer.hpp"
#include "sepset/models/sequence/generative.hpp"
#include "sepset/models/sequence/model_kind.hpp"
#include "sepset/models/sequence/spans.hpp"
#include "sepset/models/sequence/structure.hpp"

namespace sepset {

// Where a model came from.
struct TrainingRecord {
  std::size_t sequences = 0;
  std::size_t tokens = 0;
  std::size_t weights = 0;  // Also those that ended at 0, which the model does not keep.
  double l1 = 0;
  double l2 = 0;
  double objective = 0;
};

// All that is needed to tag. It never changes, so threads may share it.
class SequenceModel {
 public:
  struct Parts {
    ModelKind kind = ModelKind::crf;
    StringTable labels;
    SpanScheme scheme = SpanScheme::none;
    ColumnLayout layout;
    Featurizer featurizer;
    ChainWeights weights;  // Counts, if the kind is generative.
    TrainingRecord training;
    AllowedTransitions allowed;
    LabelCounts label_counts;  // Only if the kind is generative.
    StructureOptions structure;
    std::vector<WeightGroup> groups;
    StringTable second_labels;  // Only if the structure has two labels for a token.
    SpanScheme second_scheme = SpanScheme::none;

    // Whether pairs of labels have weights of their own.
    [[nodiscard]] bool has_transitions() const {
      return is_chain(kind) && featurizer.feature_template.has_transitions();
    }
  };

  // Throws unless the parts fit together.
  explicit SequenceModel(Parts parts);

  // Throws if the file is not a whole, undamaged model.
  [[nodiscard]] static SequenceModel load(const std::filesystem::path& path);
  // The file is replaced whole or not at all.
  void save(const std::filesystem::path& path) const;
  void save(OutputFile& file) const;

  [[nodiscard]] ModelKind kind() const { return parts_.kind; }
  [[nodiscard]] const StringTable& labels() const { return parts_.labels; }
  [[nodiscard]] SpanScheme scheme() const { return parts_.scheme; }
  [[nodiscard]] const ColumnLayout& layout() const { return parts_.layout; }
  [[nodiscard]] const Featurizer& featurizer() const { return parts_.featurizer; }
  [[nodiscard]] const ChainWeights& weights() const { return parts_.weights; }
  [[nodiscard]] const TrainingRecord& training() const { return parts_.training; }
  [[nodiscard]] const AllowedTransitions& allowed() const { return parts_.allowed; }
  [[nodiscard]] const LabelCounts& label_counts() const { return parts_.label_counts; }
  [[nodiscard]] const StructureOptions& structure() const { return parts_.structure; }
  [[nodiscard]] const std::vector<WeightGroup>& groups() const { return parts_.groups; }
  [[nodiscard]] bool has_second_labels() const { return !parts_.second_labels.empty(); }
  [[nodiscard]] const StringTable& second_labels() const { return parts_.second_labels; }
  [[nodiscard]] SpanScheme second_scheme() const { return parts_.second_scheme; }
  // What it is, as "Linear-chain CRF".
  [[nodiscard]] std::string_view title() const;
  // How many of its weights are not 0.
  [[nodiscard]] std::size_t num_active() const;
  // Null unless the kind is generative.
  [[nodiscard]] const GenerativeModel* generative() const { return generative_.get(); }
  // What attributes and transitions add to a score: weights(), unless those are counts.
  [[nodiscard]] const ChainWeights& log_weights() const {
    return generative_ ? generative_->weights() : weights();
  }

  // For an objective that only the finished model can give.
  [[nodiscard]] SequenceModel with_objective(double objective) && {
    parts_.training.objective = objective;
    return std::move(*this);
  }

  // For read_corpus(), to read a file for this model.
  [[nodiscard]] CorpusNeeds needs(bool with_labels) const;
  // Numbers a corpus's attributes. Throws if it lacks what the model reads.
  [[nodiscard]] Observations observe(const Corpus& corpus) const;
  // A passage is what is tagged as a whole: a sequence, or for some structures a document. This
  // gives the first sequence of each, and the total.
  [[nodiscard]] std::vector<std::size_t> passages(const Corpus& corpus) const;

 private:
  Parts parts_;
  std::shared_ptr<const GenerativeModel> generative_;
};

}  // namespace sepset
