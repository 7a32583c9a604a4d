#pragma once

#include "sepset/models/general/graph_model.hpp"

namespace sepset {

struct NumberedCorpus {
  GraphVocabulary names;
  GraphSchema schema;
  GraphExamples examples;
};

// Numbers all that the corpus names. Graphs that have no label or no weight are left out.
[[nodiscard]] NumberedCorpus number_corpus(const GraphCorpus& corpus);

// In numbers that are fixed; see GraphModel::encode.
[[nodiscard]] GraphExamples encode(const GraphCorpus& corpus, const GraphVocabulary& names,
                                   const GraphSchema& schema);

// Scores the labelled nodes of `corpus`, of which `examples` is the encoding.
[[nodiscard]] Evaluation evaluate_encoded(const GraphModel& model, const GraphCorpus& corpus,
                                          const GraphExamples& examples, std::size_t threads,
                                          const std::stop_token& stop);

}  // namespace sepset
