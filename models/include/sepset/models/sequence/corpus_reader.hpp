#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "sepset/models/sequence/corpus.hpp"

namespace sepset {

struct ReadOptions {
  std::optional<CorpusFormat> format;  // By default, from the file's name.
  std::string encoding;                // By default UTF-8, or that of the byte-order mark.
  // A number (from 0, or negative from the end) or a name. By default the last column, or UPOS.
  std::string label_column;
  std::size_t threads = 0;  // 0: one per core.
  std::stop_token stop;
  // The same for a structure with two labels. By default the column before the label's, or XPOS.
  std::string second_label_column;
};

// What the reader of a corpus needs from it.
struct CorpusNeeds {
  // The columns to read. By default all of a column file, and FORM alone of CoNLL-U.
  std::optional<std::vector<std::size_t>> columns;
  // The layout that a model was trained on, which the file must fit.
  std::optional<ColumnLayout> trained_on;
  bool labels = true;  // If not, the file may have its label column or lack it.

  // What some structures need as well.
  bool heads = false;
  bool second_label = false;
  std::size_t document_length = 0;  // Unless 0, a file is handled in whole documents.
};

// The path "-" is standard input, and any file may be gzipped.
[[nodiscard]] Corpus read_corpus(const std::filesystem::path& path, const ReadOptions& options = {},
                                 const CorpusNeeds& needs = {});

// A file whose last column is a prediction. That becomes the corpus's only column.
[[nodiscard]] Corpus read_tagged(const std::filesystem::path& path,
                                 const ReadOptions& options = {});

[[nodiscard]] std::string_view name_of(CorpusFormat format);

}  // namespace sepset
