#include "sepset/models/sequence/folds.hpp"

namespace sepset {

Attributes part_of(const Attributes& attributes, std::span<const std::size_t> starts,
                   const SequenceFilter& is_taken) {
  Attributes part{.count = attributes.count};
  for (std::size_t s = 0; attributes.count > 0 && s + 1 < starts.size(); ++s) {
    if (!is_taken(s)) continue;
    const auto append = [&](const auto& all, auto& some) {
      some.insert(some.end(), all.data() + attributes.starts[starts[s]],
                  all.data() + attributes.starts[starts[s + 1]]);
    };
    append(attributes.ids, part.ids);
    if (!attributes.values.empty()) append(attributes.values, part.values);
    for (std::size_t t = starts[s]; t < starts[s + 1]; ++t)
      part.starts.push_back(part.starts.back() + attributes.starts[t + 1] - attributes.starts[t]);
  }
  return part;
}

Corpus part_of(const Corpus& corpus, const SequenceFilter& is_taken) {
  Corpus part{.layout = corpus.layout};
  for (const auto named : {&Corpus::attributes, &Corpus::edge_attributes}) {
    (part.*named).names = (corpus.*named).names;
    (part.*named).rows = part_of((corpus.*named).rows, corpus.starts, is_taken);
  }
  for (const Column& column : corpus.columns) part.columns.push_back({column.values});
  part.labels.values = corpus.labels.values;
  part.second_labels.values = corpus.second_labels.values;
  for (std::size_t s = 0; s < corpus.num_sequences(); ++s) {
    if (!is_taken(s)) continue;
    const auto append = [&](const auto& all, auto& some) {
      if (all.empty()) return;
      some.insert(some.end(), all.data() + corpus.starts[s], all.data() + corpus.starts[s + 1]);
    };
    for (std::size_t c = 0; c < part.columns.size(); ++c)
      append(corpus.columns[c].ids, part.columns[c].ids);
    append(corpus.labels.ids, part.labels.ids);
    append(corpus.second_labels.ids, part.second_labels.ids);
    append(corpus.heads, part.heads);
    if (!corpus.importance.empty()) part.importance.push_back(corpus.importance[s]);
    if (s == 0 || !is_taken(s - 1) || std::ranges::binary_search(corpus.document_marks, s))
      part.document_marks.push_back(part.num_sequences());
    part.starts.push_back(part.num_tokens() + corpus.starts[s + 1] - corpus.starts[s]);
  }
  return part;
}

}  // namespace sepset
