#pragma once

#include "models/reading_options.hpp"
#include "options.hpp"
#include "study/presentation.hpp"

namespace sepset::cli {

inline void describe(CLI::App& command, Presentation& presentation) {
  command.add_option("--report", presentation.report, "Write a page of tables and charts")
      ->type_name("FILE.html");
  command.add_option("--csv", presentation.csv, "Write the results as a tidy table")
      ->type_name("FILE");
  command.add_option("--charts", presentation.charts, "Write each chart as an SVG file")
      ->type_name("FOLDER");
  add_seed(command, presentation.run.seed, "For all that is random");
  add_run_options(command, presentation.run.threads, presentation.quiet, presentation.json);
}

}  // namespace sepset::cli
