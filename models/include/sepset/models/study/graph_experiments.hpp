#pragma once

#include "sepset/models/study/graph_study.hpp"

// docs/studies.md describes both.
namespace sepset {

struct InferenceOptions {
  Task task = Task::marginals;
  std::vector<Method> methods;  // By default those that do the task on any graph.
  std::vector<Shape> families = {Shape::grid, Shape::regular, Shape::tree};
  std::vector<std::size_t> sizes = {16, 36, 64};  // Variables. A grid is the nearest square.
  std::vector<double> couplings = {0.25, 0.5, 1, 2};
  std::size_t degree = 4;
  std::size_t states = 2;  // Two make an Ising model, and more a Potts model.
  Interaction interaction = Interaction::mixed;
  double field = 0.5;
  std::size_t max_table = 16;  // Left to choose, the mini-bucket methods would be exact.
  std::size_t sweeps = 500;    // Of each of a sampler's chains.
  std::size_t runs = 8;
  double time_limit = 10;  // For each run, in seconds.
};
[[nodiscard]] Report inference_experiment(const InferenceOptions& options = {},
                                          const StudyRun& run = {});

// The edges that a model is given, or how it learns them.
enum class FittedStructure {
  none,
  chain,  // Through the variables in order.
  tree,   // A random spanning tree of the true graph.
  grid,   // The variables in order, row by row.
  complete,
  truth,
  chow_liu,
  neighbourhood,
};
[[nodiscard]] std::string_view name_of(FittedStructure structure);

struct StructuresOptions {
  Shape family = Shape::small_world;
  std::size_t size = 16;  // As for the inference experiment, and so are the next five.
  std::size_t degree = 4;
  std::size_t states = 2;
  Interaction interaction = Interaction::mixed;
  double coupling = 1;
  double field = 0.5;
  std::vector<FittedStructure> models = {FittedStructure::none,         FittedStructure::chain,
                                         FittedStructure::tree,         FittedStructure::grid,
                                         FittedStructure::truth,        FittedStructure::chow_liu,
                                         FittedStructure::neighbourhood};
  std::vector<std::size_t> samples = {30, 100, 300, 1000, 3000, 10000};
  std::size_t test_samples = 20000;
  double l2 = 0.1;
  std::size_t runs = 10;
};
[[nodiscard]] Report structures_experiment(const StructuresOptions& options = {},
                                           const StudyRun& run = {});

}  // namespace sepset
