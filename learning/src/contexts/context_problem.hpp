#pragma once

#include <memory>
#include <vector>

#include "sepset/learning/contexts/label_contexts.hpp"
#include "sepset/learning/mapped_problem.hpp"

namespace sepset {

// The conditional likelihood of chains over LabelContexts.
//
// Each table has a map of its own, since their rows differ in width. The weights, and an example's
// potentials, are those of one map after another. The shared weights of the first map are the
// transitions. The last map has nothing but shared weights, which are the triples.
class ContextProblem final : public MappedProblem {
 public:
  // One more map than the tables need is a second one onto the table of pairs. Each map is
  // multiplied by its value. `paths` has the state of each position.
  ContextProblem(std::shared_ptr<const LabelContexts> contexts, std::vector<FeatureMap> maps,
                 std::vector<float> values, std::vector<std::size_t> starts,
                 std::span<const State> paths, const Labelling& labelling);

  [[nodiscard]] std::size_t num_weights() const override { return hints_.size(); }
  [[nodiscard]] std::size_t num_potentials(std::size_t example) const override;
  // Only the first rows are those of labels, so no padding can be left out.
  [[nodiscard]] Rows rows() const override { return {features_.stride, features_.stride}; }
  [[nodiscard]] std::size_t num_variables(std::size_t example) const override {
    return starts_[example + 1] - starts_[example];
  }
  [[nodiscard]] bool has_nonnegative_features() const override;
  [[nodiscard]] std::span<const Band> bands() const override { return bands_; }
  [[nodiscard]] std::span<const float> curvature_hints() const override { return hints_; }
  [[nodiscard]] Change measure(std::size_t example, std::span<const float> marginals,
                               std::span<const float> change) const override;

 private:
  template <class Scalar>
  class ContextEvaluator;

  // A map's share of the weights, and of an example's potentials.
  struct Part {
    const FeatureMap& map;
    float value;
    std::size_t first_weight;
    std::size_t first_potential;
    std::size_t num_potentials;
  };
  // Where an example's potentials lie.
  struct Layout {
    std::vector<std::size_t> tables;
    std::size_t transitions = 0;
    std::size_t triples = 0;
  };

  // Calls visit(part) for each, and returns where the potentials end.
  std::size_t for_each_map(std::size_t example, auto visit) const;
  void lay_out(std::size_t example, Layout& layout) const;
  void list_selected(const Layout& layout, std::span<const State> path,
                     std::vector<std::uint32_t>& selected) const;

  [[nodiscard]] std::unique_ptr<Evaluator<float>> make_evaluator(
      std::type_identity<float> /*scalar*/) const override;
  [[nodiscard]] std::unique_ptr<Evaluator<double>> make_evaluator(
      std::type_identity<double> /*scalar*/) const override;

  std::shared_ptr<const LabelContexts> contexts_;
  StateGraph graph_;  // With a table for each map but the last.
  std::vector<FeatureMap> further_maps_;
  std::vector<float> values_;
  std::vector<std::size_t> starts_;
  std::vector<Band> bands_;
  Buffer<float> hints_;
};

}  // namespace sepset
