#pragma once

#include <array>
#include <optional>
#include <vector>

#include "local/layout.hpp"
#include "once.hpp"

namespace sepset::local {

// What the local engines work out from a graph's structure alone, each part when it is first
// needed. Kept from call to call, it spares them that work. Every call must then bring the same
// variables, scopes and sharing of tables, and the same options.
class Arrangements {
 public:
  [[nodiscard]] std::optional<std::size_t> cycle(const FactorGraph& graph) const;
  [[nodiscard]] std::span<const double> forest_shares(const FactorGraph& graph,
                                                      const Deadline& deadline) const;

  // A class for each variable, breadth first, in double.
  [[nodiscard]] const Layout& in_tree_order(const FactorGraph& graph, const Budget& budget) const;
  // One is kept for float and one for double, each with and without weights.
  [[nodiscard]] const Layout& by_colour(const FactorGraph& graph,
                                        const LayoutOptions& options) const;

 private:
  Once<std::optional<std::size_t>> cycle_;
  Once<std::vector<double>> shares_;
  Once<Layout> in_tree_order_;
  std::array<std::array<Once<Layout>, 2>, 2> by_colour_;
};

}  // namespace sepset::local
