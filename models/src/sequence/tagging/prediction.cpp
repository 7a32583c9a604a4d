#include "tagging/prediction.hpp"

#include <algorithm>

namespace sepset {

Prediction predict_observed(const SequenceModel& model, const Corpus& corpus,
                            const Observations& observations, const ThreadPool& pool,
                            const PredictionOptions& options) {
  Prediction predicted;
  predicted.labels = {model.labels(), Path(corpus.num_tokens())};
  if (model.has_second_labels())
    predicted.second_labels = {model.second_labels(), Path(corpus.num_tokens())};
  const std::vector<std::size_t> passages = model.passages(corpus);
  pool.for_ranges(passages.size() - 1, [&](auto /*part*/, auto begin, auto end) {
    Tagger tagger(model, {options.well_formed_spans});
    const auto tag = [&](std::size_t first, std::size_t last) {
      try {
        return tagger.tag(corpus, observations, first, last);
      } catch (const Impossible&) {
        if (!options.is_lenient) throw;
        return Tagger(model, {.well_formed_spans = false}).tag(corpus, observations, first, last);
      }
    };
    for (std::size_t p = begin; p < end; ++p) {
      throw_if_cancelled(options.stop);
      std::size_t token = corpus.starts[passages[p]];
      for (const Tagging& tagging : tag(passages[p], passages[p + 1])) {
        std::ranges::copy(tagging.labels, predicted.labels.ids.data() + token);
        if (model.has_second_labels())
          std::ranges::copy(tagging.second_labels, predicted.second_labels.ids.data() + token);
        token += tagging.labels.size();
      }
    }
  });
  return predicted;
}

}  // namespace sepset
