#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "graphs/encoding.hpp"
#include "graphs/parse_graphs.hpp"
#include "line_blocks.hpp"
#include "sepset/graph/files/json.hpp"
#include "sepset/graph/support/strings.hpp"
#include "sepset/learning/graph/predictor.hpp"
#include "sepset/models/general/graph_tagger.hpp"

namespace sepset {
namespace {

std::span<const State> kept_labels(const GraphCorpus& corpus, const GraphExamples& examples,
                                   std::size_t g) {
  const std::span<const State> labels = examples.labels(g);
  for (std::size_t v = 0, node = corpus.first_node(g); v < labels.size(); ++v, ++node) {
    if (labels[v] != hidden_state || !corpus.is_labelled(node)) continue;
    throw Error(fmt::format("{}: node {} has the label {}, which the model lacks.", corpus.name(g),
                            in_quotes(corpus.ids[node]), in_quotes(corpus.labels[node])));
  }
  return labels;
}

std::vector<GraphTagging> tag_encoded(const GraphModel& model, const GraphCorpus& corpus,
                                      const GraphExamples& examples,
                                      const GraphTagOptions& options) {
  std::vector<GraphTagging> taggings(corpus.size());
  const auto tag_range = [&](std::size_t /*part*/, std::size_t begin, std::size_t end) {
    GraphPredictor predictor(model.weights, model.loss);
    for (std::size_t g = begin; g < end; ++g) {
      throw_if_cancelled(options.stop);
      if (examples.num_variables(g) == 0) continue;
      const auto given =
          options.keep_labels ? kept_labels(corpus, examples, g) : std::span<State>();
      const MapResult best = predictor.best(examples, g, given);
      GraphTagging& tagging = taggings[g];
      for (std::size_t v = 0; const KindId kind : examples.kinds(g))
        tagging.labels.push_back(model.names.labels[kind][best.assignment[v++]]);
      tagging.is_exact = best.guarantee == Guarantee::exact;
      if (!options.marginals) continue;
      MarginalsResult beliefs = predictor.marginals(examples, g, given);
      tagging.marginals = std::move(beliefs.variables);
      tagging.is_exact = tagging.is_exact && beliefs.guarantee == Guarantee::exact;
    }
  };
  ThreadPool(options.threads).for_ranges(corpus.size(), tag_range);
  return taggings;
}

void append_list(std::string_view key, std::size_t count, std::string& text, auto append_item) {
  ((text += '"') += key) += "\":[";
  for (std::size_t k = 0; k < count; ++k) {
    if (k > 0) text += ',';
    append_item(k);
  }
  text += "],";
}

std::string as_json_lines(const GraphModel& model, const GraphCorpus& corpus,
                          const GraphTagOptions& options) {
  const GraphExamples examples = model.encode(corpus);
  std::string text;
  for (std::size_t g = 0;
       const GraphTagging& tagging : tag_encoded(model, corpus, examples, options)) {
    text += '{';
    if (!corpus.graphs[g].id.empty()) {
      json::append_string(corpus.graphs[g].id, text += "\"id\":");
      text += ',';
    }
    const std::size_t count = tagging.labels.size();
    append_list("nodes", count, text,
                [&](auto v) { json::append_string(corpus.ids[corpus.first_node(g) + v], text); });
    append_list("labels", count, text,
                [&](auto v) { json::append_string(tagging.labels[v], text); });
    const auto append_marginals = [&](std::size_t v) {
      const StringTable& labels = model.names.labels[examples.kinds(g)[v]];
      for (std::size_t j = 0; j < labels.size(); ++j) {
        json::append_string(labels[j], text += j == 0 ? '{' : ',');
        fmt::format_to(std::back_inserter(text), ":{}",
                       static_cast<float>(tagging.marginals[v][j]));
      }
      text += '}';
    };
    if (options.marginals) append_list("marginals", count, text, append_marginals);
    text += tagging.is_exact ? "\"quality\":\"exact\"}\n" : "\"quality\":\"estimate\"}\n";
    ++g;
  }
  return text;
}

}  // namespace

std::vector<GraphTagging> tag_graphs(const GraphModel& model, const GraphCorpus& corpus,
                                     const GraphTagOptions& options) {
  return tag_encoded(model, corpus, model.encode(corpus), options);
}

void tag_graph_file(const GraphModel& model, const std::filesystem::path& path, OutputFile& output,
                    const GraphTagOptions& options, const std::string& encoding) {
  TextReader reader(path, encoding);
  GraphTagOptions in_block = options;
  in_block.threads = 1;
  for_each_line_block(reader, {.bytes = graph_block_bytes / 4, .is_eager = true},
                      ThreadPool(options.threads), options.stop, [&](Text text) {
                        const GraphCorpus block = parse_graphs(std::move(text));
                        return [&output, lines = as_json_lines(model, block, in_block)] {
                          output.write(lines);
                        };
                      });
  output.commit();
}

Evaluation evaluate_encoded(const GraphModel& model, const GraphCorpus& corpus,
                            const GraphExamples& examples, std::size_t threads,
                            const std::stop_token& stop) {
  Column gold;
  Column predicted;
  std::vector<std::size_t> starts = {0};
  std::size_t node = 0;
  for (const auto& tagging :
       tag_encoded(model, corpus, examples, {.threads = threads, .stop = stop})) {
    for (const std::string_view label : tagging.labels) {
      if (corpus.is_labelled(node)) {
        std::string kind;
        if (model.names.kinds.size() > 1) (kind = corpus.kinds[node]) += ':';
        gold.push_back(std::string(kind) += corpus.labels[node]);
        predicted.push_back(kind += label);
      }
      ++node;
    }
    if (gold.ids.size() > starts.back()) starts.push_back(gold.ids.size());
  }
  if (gold.empty()) {
    throw InputError(corpus.file.empty() ? "the corpus" : corpus.file, 0,
                     R"(no node has a "label" to score against.)");
  }
  return evaluate_labels(gold, predicted, starts);
}

Evaluation evaluate(const GraphModel& model, const GraphCorpus& corpus, std::size_t threads,
                    const std::stop_token& stop) {
  return evaluate_encoded(model, corpus, model.encode(corpus), threads, stop);
}

}  // namespace sepset
