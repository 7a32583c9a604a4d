#pragma once

#include "sepset/models/study/comparison.hpp"
#include "study/presentation.hpp"

namespace sepset::cli {

struct Compare {
  std::string training;
  std::string test;
  ReadOptions read;
  std::vector<std::string> models;
  // Each of these adds a CRF.
  std::vector<std::string> structures;
  std::vector<std::string> templates;
  std::vector<std::string> algorithms;

  std::string template_file;
  double l1 = 0;
  std::optional<double> l2;
  std::optional<double> smoothing;
  ComparisonOptions options;
};

void run(const Compare& compare, const Presentation& presentation);

}  // namespace sepset::cli
