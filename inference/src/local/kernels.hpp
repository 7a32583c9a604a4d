#pragma once

#include <functional>
#include <span>

#include "local/layout.hpp"

namespace sepset::local {

// What one thread's kernels write on the way.
template <class T>
struct Workspace {
  explicit Workspace(const Layout& layout) : Workspace(layout.sizes(), layout.lanes()) {}
  Workspace(const Layout::Sizes& sizes, std::size_t lanes)
      : incoming(sizes.most_slot_numbers + lanes, 0),
        belief(sizes.longest_row + lanes, 0),
        row(belief),
        other_row(belief),
        padded(3 * sizes.longest_row, 0),
        weights(sizes.most_table_rows + lanes, 0),
        values(weights) {}

  Buffer<T> incoming;
  Buffer<T> belief;
  Buffer<T> row;
  Buffer<T> other_row;
  Buffer<T> padded;  // A row, with as much room on both sides.
  Buffer<T> weights;
  Buffer<T> values;
};

// Belief propagation keeps only the log messages n from variables to factors, each with its largest
// value at or below 0. With a weight w for each factor, which is 1 unless trees are reweighted:
//
//   m_fv = log Plus_{x_f \ v} exp(table_f / w_f + Sum_{u in f \ v} n_uf)
//   log belief_v = unary_v + Sum_f w_f m_fv
//   n_vf = log belief_v - m_fv
template <class T>
struct MessageView {
  const Layout* layout;
  const T* unary;
  const T* tables;             // Probabilities for sum-product, and logs for max-product.
  const std::uint16_t* bands;  // As in Potentials, or null.
  const T* weights;            // For each lane of each slot. Null stands for 1.
  const std::int32_t* addresses;
  const T* messages;
  T* new_messages;  // May be `messages`.
  T* beliefs;       // Rows, from each variable's last update.
  T damping;
  T floor;  // No message goes below it.
  // Computes one lane of m from logs alone. It is called if the probabilities underflow.
  std::function<void(const Block&, const Slot&, std::size_t lane, T* row)> message_in_logs;
};

// Two values of log Z that the messages give, less the potentials' constant.
struct FreeEnergy {
  double estimate = 0;     // Bethe's, or with weights the tree-reweighted one.
  double upper_bound = 0;  // Valid if the weights come from a distribution over forests.
};

template <class T>
struct MessageKernels {
  // Each updates the blocks in turn, and returns their residual.
  using Update = double (*)(const MessageView<T>&, std::span<const Block>, Workspace<T>&);
  Update sum_product;
  Update max_product;
  // Writes the normalised log beliefs, and changes no message.
  FreeEnergy (*evaluate)(const MessageView<T>&, std::span<const Block>, Workspace<T>&);
  void (*exponentiate)(std::span<T> whole_vectors);
};
template <class T>
[[nodiscard]] const MessageKernels<T>& message_kernels();

// Mean field keeps a distribution q for each variable:
//
//   log q_v = unary_v + Sum_f E[table_f | x_v] - log z_v
struct FieldView {
  const Layout* layout;
  const double* unary;
  const double* tables;
  const std::uint16_t* bands;
  const std::int32_t* addresses;
  double* beliefs;
  double inverse_temperature;  // The updates multiply log q by it.
};

struct FieldKernels {
  // Returns the largest change of a probability.
  double (*update)(const FieldView&, std::span<const Block>, Workspace<double>&);
  // The blocks' share of E[log p~] + H(q), less the potentials' constant.
  double (*lower_bound)(const FieldView&, std::span<const Block>, Workspace<double>&);
};
[[nodiscard]] const FieldKernels& field_kernels();

}  // namespace sepset::local
