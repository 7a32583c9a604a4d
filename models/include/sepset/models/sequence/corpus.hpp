#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sepset/graph/support/string_table.hpp"
#include "sepset/learning/attributes.hpp"

namespace sepset {

// A string for each token. Each distinct one is stored once.
struct Column {
  StringTable values;
  std::vector<StringTable::Id> ids;

  void push_back(std::string_view value) { ids.push_back(values.intern(value)); }
  void append(const Column& other);
  [[nodiscard]] std::string_view operator[](std::size_t token) const { return values[ids[token]]; }
  [[nodiscard]] bool empty() const { return ids.empty(); }
};

// Attributes that come ready-made, not from a template.
struct NamedAttributes {
  static constexpr double max_value = 1e12;  // Sums of squares must fit in a float.

  StringTable names;
  Attributes rows;

  void add(std::string_view name, double value);
  void end_token() { rows.starts.push_back(rows.ids.size()); }
  void append(const NamedAttributes& other);
};

enum class CorpusFormat { columns, conllu, crfsuite };

// How a file held its tokens. Columns are numbered as in a template.
struct ColumnLayout {
  CorpusFormat format = CorpusFormat::columns;
  std::size_t num_columns = 0;  // With the label's.
  std::size_t label_column = 0;
  bool spaces_in_cells = false;  // Set by training.
  std::optional<std::size_t> second_label_column;

  [[nodiscard]] bool is_label(std::size_t column) const {
    return column == label_column || column == second_label_column;
  }
};

struct Attribute {
  std::string name;
  double value = 1;
};

// A token, as a program gives it. Any part may be empty.
struct Token {
  std::vector<std::string> columns;        // The word first; a template makes features of these.
  std::vector<Attribute> attributes;       // Features of this token's label.
  std::vector<Attribute> edge_attributes;  // Features of the previous label with this one.
};

// Sequences of tokens, with or without labels.
struct Corpus {
  ColumnLayout layout;
  std::vector<std::size_t> starts = {0};  // The first token of each sequence, and the total.
  std::vector<Column> columns;            // The label's, and any that were not read, are empty.
  NamedAttributes attributes;
  NamedAttributes edge_attributes;
  Column labels;                   // Intern labels beforehand to fix their numbers.
  std::vector<double> importance;  // Scales each sequence's loss.

  // For the structures that read them.
  Column second_labels;
  std::vector<std::uint32_t> heads;  // Of each token, counted from 1 in its sequence; 0 for a root.
  std::vector<std::size_t> document_marks;  // The sequences that begin a document, in rising order.

  // All sequences have the same number of columns, and either all have labels or none has.
  void add(std::span<const Token> tokens, std::span<const std::string> token_labels = {},
           double sequence_importance = 1);
  // The same for tokens that are just words.
  void add_words(const std::vector<std::string>& words,
                 const std::vector<std::string>& word_labels = {});
  // For a corpus with the same layout.
  void append(const Corpus& other);

  [[nodiscard]] std::size_t num_sequences() const { return starts.size() - 1; }
  [[nodiscard]] std::size_t num_tokens() const { return starts.back(); }
  [[nodiscard]] std::span<const std::uint32_t> heads_of(std::size_t sequence) const {
    return {heads.data() + starts[sequence], heads.data() + starts[sequence + 1]};
  }
  // The first sequence of each document, and the total. One ends at a mark, or when it is full.
  [[nodiscard]] std::vector<std::size_t> documents(std::size_t most_sequences) const;
};

// Why the heads of a sequence form no tree. Several roots are no fault.
struct TreeFault {
  std::size_t token;
  std::string cause;
};
[[nodiscard]] std::optional<TreeFault> find_tree_fault(std::span<const std::uint32_t> heads);

}  // namespace sepset
