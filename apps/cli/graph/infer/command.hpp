#pragma once

#include "graph/commands.hpp"
#include "sepset/graph/files/evidence_file.hpp"
#include "sepset/inference/infer.hpp"

namespace sepset::cli {

struct Infer {
  std::string graph;
  std::string output = "-";
  std::string evidence;
  std::optional<EvidenceFormat> evidence_format;
  std::vector<std::string> given;
  std::vector<std::string> query;  // Names, lists of names, or files.
  bool joint = false;
  bool uai = false;
  InferOptions options;
};

void run(const Infer& request, const GraphCommon& common);

// The result for one set of evidence, and the variables to show.
struct Answer {
  const NamedGraph& named;
  Task task;
  const std::vector<Variable>& shown;
  InferResult result;
  std::vector<double> joint;  // Of the variables shown, if it was asked for.
  double seconds = 0;

  // Of the k-th variable shown.
  [[nodiscard]] State state(std::size_t k) const {
    return result.assignment[task == Task::marginal_map ? k : shown[k]];
  }
};

[[nodiscard]] std::string as_text(const Answer& answer);
[[nodiscard]] std::string as_json(const Answer& answer);

}  // namespace sepset::cli
