#pragma once

#include <span>
#include <vector>

#include "sepset/inference/state_graph.hpp"
#include "sepset/learning/contexts/context_shape.hpp"

namespace sepset {

// The tables that score a position. Each has rows of outcomes, of which a state selects one in all.
enum class ContextTable {
  labels,
  pairs,     // A column for each of the shape's pairs, and a last one for all others.
  endings,   // Label j is column 2 j if its segment goes on, and 2 j + 1 if it ends here.
  segments,  // Row k is the segment of k + 1 positions that ends here, with a column for each type.
             // A state that ends no such segment selects one more column, of row 0.
};

// The states of a second-order or semi-Markov chain: labels, each with the context that a shape
// remembers. Every allowed sequence of labels is exactly one path.
class LabelContexts {
 public:
  struct Table {
    ContextTable kind;
    std::size_t rows;
    std::size_t columns;  // Rows are padded() from this.
  };
  // The weights that a link adds up.
  struct LinkWeights {
    std::uint32_t transition;  // from * padded(labels) + to
    std::uint32_t triple;      // From triples().size() on, there is none.
  };
  // By their numbers in the shape.
  struct PairOfPairs {
    std::uint32_t first;
    std::uint32_t second;
  };

  // Throws if the shape's parts do not fit together.
  explicit LabelContexts(ContextShape shape, const AllowedTransitions& allowed = {});

  [[nodiscard]] const ContextShape& shape() const { return shape_; }
  [[nodiscard]] const StateGraph& graph() const { return graph_; }
  // Those that the shape calls for, as in the graph.
  [[nodiscard]] std::span<const Table> tables() const { return tables_; }
  [[nodiscard]] std::span<const PairOfPairs> triples() const { return triples_; }
  // Each LinkWeights::triple is below this.
  [[nodiscard]] std::size_t triple_places() const { return triples_.size() + shape_.num_labels; }
  [[nodiscard]] std::span<const LinkWeights> link_weights() const { return link_weights_; }
  [[nodiscard]] LinkWeights weights_between(State from, State to) const;
  // The column of ContextTable::pairs.
  [[nodiscard]] std::uint32_t pair_of(Label first, Label second) const {
    return pair_numbers_[first * shape_.num_labels + second];
  }

  // Writes the path of an allowed sequence of labels.
  void trace(std::span<const Label> labels, std::span<State> path) const;

 private:
  // States are numbered in this order, which keeps those that are linked close together.
  struct Context {
    std::uint32_t length;  // Of the segment so far; it stops at one past the type's longest.
    std::uint32_t pair;
    bool goes_on;
    Label label;

    auto operator<=>(const Context&) const = default;
  };

  [[nodiscard]] Context first(Label label, bool goes_on) const;
  [[nodiscard]] Context after(const Context& context, Label label, bool goes_on) const;
  // Of `state_numbers_`.
  [[nodiscard]] std::size_t place(const Context& context) const;
  // Calls visit(context) for each that may follow, or given none for each that may start.
  void for_each_next(const Context* context, const AllowedTransitions& allowed, auto visit) const;

  void number_pairs();
  void find_states(const AllowedTransitions& allowed);
  void link_states(const AllowedTransitions& allowed);
  void add_tables();

  ContextShape shape_;
  std::size_t lengths_ = 1;                    // How many a context may have.
  std::vector<bool> may_go_on_;                // Of each label.
  std::vector<std::uint32_t> pair_numbers_;    // [first][second]
  std::vector<std::uint32_t> triple_numbers_;  // [pair][third label]
  std::vector<PairOfPairs> triples_;
  std::vector<Context> contexts_;  // Of each state.
  std::vector<State> state_numbers_;
  StateGraph graph_;
  std::vector<Table> tables_;
  std::vector<LinkWeights> link_weights_;
};

}  // namespace sepset
