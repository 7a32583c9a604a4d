#pragma once

#include <string>
#include <vector>

#include "files/text_writer.hpp"
#include "sepset/graph/files/scanner.hpp"
#include "sepset/graph/named_graph.hpp"

namespace sepset {

[[nodiscard]] NamedGraph read_uai(Scanner& scanner, std::size_t threads);
[[nodiscard]] NamedGraph read_bif(Scanner& scanner);
[[nodiscard]] NamedGraph read_fg(Scanner& scanner);
[[nodiscard]] NamedGraph read_json(Scanner& scanner);

// A sentence for each way in which the file differs from the graph.
using Changes = std::vector<std::string>;

[[nodiscard]] Changes write_uai(const NamedGraph& named, TextWriter& writer);
[[nodiscard]] Changes write_bif(const NamedGraph& named, TextWriter& writer);
[[nodiscard]] Changes write_fg(const NamedGraph& named, TextWriter& writer);
[[nodiscard]] Changes write_json(const NamedGraph& named, TextWriter& writer);

// Calls append(f, text) for each factor.
inline void write_factors(const FactorGraph& graph, TextWriter& writer,
                          const TextWriter::Append& append) {
  writer.write_each(
      graph.num_factors(), [&](std::size_t f) { return graph.factor(f).log_potentials.size(); },
      append);
}

// Calls append(v, text) for each variable.
inline void write_variables(const FactorGraph& graph, TextWriter& writer,
                            const TextWriter::Append& append) {
  writer.write_each(graph.num_variables(), [](std::size_t /*v*/) { return 1; }, append);
}

}  // namespace sepset
