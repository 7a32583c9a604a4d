#pragma once

#include "options.hpp"
#include "sepset/models/sequence/corpus_reader.hpp"

namespace sepset::cli {

inline void add_column_options(CLI::App& command, ReadOptions& read) {
  command.add_option("--encoding", read.encoding, "The data's encoding (default: UTF-8)");
  command.add_option("--label-column", read.label_column,
                     "Its number from 0, or its name (default: the last, or UPOS)");
  command.add_option("--second-label-column", read.second_label_column,
                     "The same for factorial's other label (default: the one before, or XPOS)");
}

inline void add_reading_options(CLI::App& command, ReadOptions& read) {
  add_choice(command, "--format", read.format, CorpusFormat::crfsuite,
             "The data's format (default: by file name)");
  add_column_options(command, read);
}

}  // namespace sepset::cli
