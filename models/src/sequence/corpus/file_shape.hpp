#pragma once

#include <optional>
#include <vector>

#include "sepset/graph/support/strings.hpp"
#include "sepset/graph/support/text_reader.hpp"
#include "sepset/models/sequence/corpus_reader.hpp"

namespace sepset {

inline constexpr std::size_t conllu_fields = 10;
inline constexpr std::size_t upos_field = 3;
inline constexpr std::size_t xpos_field = 4;
inline constexpr std::size_t head_field = 6;

// How the rows of one file become tokens. A field is a part of a row; a column is a template's.
struct FileShape {
  struct Source {
    std::size_t field;
    std::size_t column;
  };

  CorpusFormat format = CorpusFormat::columns;
  std::size_t num_fields = 0;   // 0 in CRFsuite's format, where it varies.
  bool has_tabs = false;        // Every row has them, so a line without is no row.
  bool only_tabs = false;       // Fields may hold spaces, or nothing.
  std::size_t header_line = 0;  // It and all before it are skipped.
  Fields header;                // Views into the sample, for assign_fields() alone.

  std::optional<std::size_t> label_field;
  std::optional<std::size_t> second_label_field;
  std::vector<Source> sources;
  bool reads_labels = true;
  bool reads_heads = false;
  ColumnLayout layout;

  [[nodiscard]] bool is_label(std::size_t field) const {
    return field == label_field || field == second_label_field;
  }
  void split(std::string_view row, Fields& fields) const;
};

// Works out the format and the fields from the start of a file. Nothing if it has no rows yet.
[[nodiscard]] std::optional<FileShape> survey_rows(const Text& sample, const ReadOptions& options,
                                                   const CorpusNeeds& needs);

// Then these decide which field is the label, and which go to which column.
void assign_fields(FileShape& shape, const Text& sample, const ReadOptions& options,
                   const CorpusNeeds& needs);
void assign_tagged_fields(FileShape& shape, const Text& sample, const ReadOptions& options);

// In a column file, whether a line before a sequence's first token is a comment.
[[nodiscard]] bool is_comment(std::string_view line, const Fields& fields, const FileShape& shape);

inline bool is_document_marker(std::string_view first_field) { return first_field == "-DOCSTART-"; }

}  // namespace sepset
