#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sepset/graph/structure/generators.hpp"
#include "sepset/inference/infer.hpp"
#include "sepset/models/study/report.hpp"
#include "sepset/models/study/study_run.hpp"

// Methods of inference against the exact answer: a run for each graph, seed and method. The study
// file and the rows are described in docs/studies.md.
namespace sepset {

// Drawn anew from each seed of the study, which replaces those of the options.
struct GeneratedGraph {
  TopologyOptions topology;
  PotentialOptions potentials;
};

struct GivenGraph {
  std::string name;
  std::shared_ptr<const FactorGraph> graph;
  std::string evidence_name;
  Evidence evidence;
};

using StudyGraph = std::variant<GeneratedGraph, GivenGraph>;

struct StudyMethod {
  Method method = Method::automatic;
  Tuning tuning;
  std::optional<std::size_t> samples;
  std::optional<double> time_limit;  // Instead of the study's.
  std::string name;  // By default the method's. Namesakes are told apart by their settings.
};

struct GraphStudy {
  static constexpr std::size_t max_runs = 100'000;
  static constexpr std::size_t max_methods = 100;

  std::string title = "A study of inference";
  Task task = Task::marginals;  // Or log_partition or map.
  std::vector<StudyGraph> graphs;
  std::vector<StudyMethod> methods;
  std::vector<std::uint64_t> seeds;  // If there are none, `repeats` are made from the run's seed.
  std::size_t repeats = 5;
  double time_limit = 10;        // Seconds for a run.
  double exact_time_limit = 30;  // Seconds for the exact answer on a graph.
  std::size_t memory = 0;        // Bytes of tables for a run. 0: each engine's default.

  // Each finished run is added to this file, if there is one. A run that it has is not repeated,
  // unless something that bears on the run has changed, or `version` has.
  std::filesystem::path journal;
  std::string version;

  std::vector<std::string> files;  // Those that it was read from.
};

// Reads the graphs and the evidence too, and names any mistake by its line and key.
[[nodiscard]] GraphStudy read_study(const std::filesystem::path& path);

// A mistake in the study is an error before any run starts. A run that fails is a row.
[[nodiscard]] Report run_study(const GraphStudy& study, const StudyRun& run = {});

}  // namespace sepset
