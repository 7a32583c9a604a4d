#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sepset/graph/factor_graph.hpp"
#include "sepset/graph/support/ragged.hpp"

namespace sepset {

enum class UaiTask { pr, mar, map, mmap };
[[nodiscard]] std::string_view name_of(UaiTask task);

// An answer in the form of the UAI competitions. The task says which fields count.
struct UaiResult {
  UaiTask task = UaiTask::pr;
  double log_partition = 0;     // PR. A natural log, though the file holds log10.
  Ragged<double> marginals;     // MAR: [variable][state].
  Assignment assignment;        // MAP: every variable's state. MMAP: those of the query.
  std::vector<Variable> query;  // MMAP. Empty if a file lists the states alone.
};

// Of several answers, each after a line "-BEGIN-", the last counts. MPE is read as MAP.
[[nodiscard]] UaiResult read_uai_result(const std::filesystem::path& path);

[[nodiscard]] std::string uai_result_text(const UaiResult& result);
void write_uai_result(const UaiResult& result, const std::filesystem::path& path);

}  // namespace sepset
