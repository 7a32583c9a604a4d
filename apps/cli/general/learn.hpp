#pragma once

#include "graph/commands.hpp"
#include "sepset/learning/field/potentials.hpp"
#include "sepset/learning/field/structure.hpp"
#include "sepset/models/general/sample_file.hpp"

namespace sepset::cli {

enum class FieldStructure { chow_liu, neighbourhood };
[[nodiscard]] std::string_view name_of(FieldStructure structure);

struct Learn {
  std::string samples;
  std::string output;
  std::optional<GraphFormat> output_format;
  std::string graph;
  std::optional<FieldStructure> structure;
  std::string test;
  SampleReadOptions read;
  NeighbourhoodOptions neighbourhood;
  bool tunes_neighbourhood = false;
  FieldOptions training;
};

void run(const Learn& learn, const GraphCommon& common);

}  // namespace sepset::cli
