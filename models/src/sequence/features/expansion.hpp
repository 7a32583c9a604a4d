#pragma once

#include "features/lookup_queue.hpp"
#include "features/template_plan.hpp"
#include "sepset/models/sequence/featurizer.hpp"

namespace sepset {

// A template applied to a corpus. Each sequence is padded at both ends with as many places as the
// template looks beyond it, so that looking around a token is just an offset.
class Expansion {
 public:
  // Throws if the template reads a column that the corpus lacks.
  Expansion(const TemplatePlan& plan, const Corpus& corpus);

  // Spells out one body at every place, and keeps its number. Several may run at once.
  void resolve(std::size_t body, const BodyLookup& lookup);

  // After all bodies are resolved: each token's attributes, in the order of the template's lines,
  // and then its ready-made ones, whose numbers in the dictionary's last family are given.
  [[nodiscard]] Attributes collect(bool edges, const AttributeDictionary& dictionary,
                                   const std::vector<StringTable::Id>& ready_made) const;

 private:
  // A source's distinct results, and which of them each distinct cell of its column gives.
  struct Values {
    StringTable results;
    std::vector<StringTable::Id> of_cell;
  };

  void add_column(std::size_t column);
  void add_function(const TemplatePlan::Source& source);
  [[nodiscard]] std::size_t first_place(std::size_t sequence) const {
    return corpus_.starts[sequence] + (2 * sequence + 1) * reach_;
  }

  const TemplatePlan& plan_;
  const Corpus& corpus_;
  std::size_t reach_;
  std::size_t num_places_;
  std::vector<Buffer<StringTable::Id>> cells_;   // [column][place]; padding follows the values.
  std::vector<Values> values_;                   // [source]
  std::vector<Buffer<StringTable::Id>> bodies_;  // [body][place]
};

}  // namespace sepset
