#pragma once

#include <span>
#include <vector>

#include "local/factor_scores.hpp"
#include "local/kernels.hpp"
#include "local/potentials.hpp"
#include "sepset/inference/loopy_bp.hpp"

namespace sepset::local {

struct PropagationRule {
  Semiring semiring = Semiring::sum_product;
  std::span<const double> weights;  // Of the factors, if trees are reweighted.
  double floor = -1e300;            // Of the log messages.
};

// The messages of belief propagation on a layout of an OpenGraph; kernels.hpp has the equations.
// Each way of updating them returns the residual. T is float or double.
template <class T>
class Propagation {
 public:
  // Starts with each variable sending its own potentials.
  Propagation(const FactorGraph& graph, const Layout& layout, const ThreadPool& pool,
              const PropagationRule& rule);

  void set_messages(const BpMessages& messages);
  [[nodiscard]] BpMessages messages() const;
  // The messages as they are stored. An undamped update of every block must follow any change.
  [[nodiscard]] std::span<T> numbers() { return messages_; }

  [[nodiscard]] Semiring semiring() const { return rule_.semiring; }
  void set_damping(double damping) { view_.damping = static_cast<T>(damping); }
  double update(const Block& block);
  double update_class_by_class();
  double update_all_at_once();

  // For sum-product: the marginals, and log Z.
  FreeEnergy evaluate(Marginals& marginals);

 private:
  double update_side_by_side(std::span<const Block> blocks);
  void message_in_logs(const Block& block, const Slot& slot, std::size_t lane, T* row) const;
  void read_message(std::size_t address, std::size_t step, std::span<double> message) const;
  void write_message(std::size_t address, std::size_t step, std::span<const double> message);

  const FactorGraph& graph_;
  const Layout& layout_;
  const ThreadPool& pool_;
  PropagationRule rule_;
  Potentials<T> potentials_;
  Buffer<T> weights_;
  Buffer<std::int32_t> addresses_;
  Buffer<T> messages_;
  Buffer<T> next_messages_;
  Buffer<T> beliefs_;
  std::vector<Workspace<T>> workspaces_;  // One for each thread.
  std::vector<double> residuals_;
  MessageView<T> view_;
  typename MessageKernels<T>::Update kernel_;
};

}  // namespace sepset::local
