#pragma once

#include <functional>
#include <string>

#include "sepset/models/study/report.hpp"
#include "sepset/models/study/study_run.hpp"

namespace sepset::cli {

// The options that `compare` and `experiment` share.
struct Presentation {
  StudyRun run;
  std::string report;
  std::string csv;
  std::string charts;  // A folder.
  bool quiet = false;
  bool json = false;
};

// Opens the outputs, runs the study with a progress bar, and writes what it found.
void present(const Presentation& presentation, const std::vector<std::string>& inputs,
             const std::function<Report(const StudyRun&)>& study);

}  // namespace sepset::cli
