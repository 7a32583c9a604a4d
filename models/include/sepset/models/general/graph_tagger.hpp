#pragma once

#include "sepset/inference/results.hpp"
#include "sepset/models/general/graph_model.hpp"

namespace sepset {

struct GraphTagOptions {
  bool marginals = false;
  bool keep_labels = false;  // Hold the nodes that have labels at them, and predict the rest.
  std::size_t threads = 0;   // 0: one per core.
  std::stop_token stop;
};

struct GraphTagging {
  std::vector<std::string_view> labels;  // The best joint labelling. The model owns the text.
  Marginals marginals;                   // [node][label], in the order of its kind's labels.
  bool is_exact = true;
};

[[nodiscard]] std::vector<GraphTagging> tag_graphs(const GraphModel& model,
                                                   const GraphCorpus& corpus,
                                                   const GraphTagOptions& options = {});

// Writes a JSON line for each graph of the file, as they arrive, and commits the output.
void tag_graph_file(const GraphModel& model, const std::filesystem::path& path, OutputFile& output,
                    const GraphTagOptions& options = {}, const std::string& encoding = {});

// Predicts every node, and scores those that have labels. Graphs count as the result's sequences,
// and with several kinds a label is named "kind:label".
[[nodiscard]] Evaluation evaluate(const GraphModel& model, const GraphCorpus& corpus,
                                  std::size_t threads = 0, const std::stop_token& stop = {});

}  // namespace sepset
