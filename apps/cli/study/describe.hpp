#pragma once

#include "options.hpp"
#include "sepset/models/sequence/corpus_reader.hpp"
#include "study/presentation.hpp"

namespace sepset::cli {

inline void add_reading_options(CLI::App& command, ReadOptions& read) {
  add_choice(command, "--format", read.format, CorpusFormat::crfsuite,
             "The data's format (default: by file name)");
  command.add_option("--encoding", read.encoding, "The data's encoding (default: UTF-8)");
  command.add_option("--label-column", read.label_column,
                     "Its number from 0, or its name (default: the last, or UPOS)");
  command.add_option("--second-label-column", read.second_label_column,
                     "The same for factorial's other label (default: the one before, or XPOS)");
}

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
