#pragma once

#include "sepset/graph/support/text_reader.hpp"
#include "sepset/models/general/graph_corpus.hpp"

namespace sepset {

// The lines that a thread takes at a time: enough for a feature's name to recur.
inline constexpr std::size_t graph_block_bytes = 1 << 20;

[[nodiscard]] GraphCorpus parse_graphs(Text text);

[[nodiscard]] constexpr std::string_view default_group(std::size_t arity) {
  return arity == 2 ? "edge" : "factor";
}

void check_graph_weight(double weight);
void check_arity(std::size_t arity);

}  // namespace sepset
