#include "training/held_out.hpp"

#include <algorithm>

namespace sepset {

Column predict_held_out(const SequenceModel& model, const Observations& observations,
                        const ThreadPool& pool, const std::stop_token& stop) {
  Column predicted{model.labels(), Path(observations.starts.back())};
  pool.for_ranges(observations.num_sequences(), [&](auto /*part*/, auto begin, auto end) {
    Tagger tagger(model);
    const auto tag = [&](std::size_t sequence) {
      try {
        return tagger.tag(observations, sequence);
      } catch (const Impossible&) {
        return Tagger(model, {.well_formed_spans = false}).tag(observations, sequence);
      }
    };
    for (std::size_t s = begin; s < end; ++s) {
      throw_if_cancelled(stop);
      std::ranges::copy(tag(s).labels, predicted.ids.data() + observations.starts[s]);
    }
  });
  return predicted;
}

}  // namespace sepset
