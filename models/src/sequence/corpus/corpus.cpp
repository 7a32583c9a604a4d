#include "sepset/models/sequence/corpus.hpp"

#include <fmt/core.h>

#include <cmath>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

void append_ids(StringTable& table, auto& ids, const StringTable& other_table,
                const auto& other_ids) {
  std::vector<StringTable::Id> renumbered(other_table.size());
  for (std::size_t id = 0; id < renumbered.size(); ++id)
    renumbered[id] = table.intern(other_table[id]);
  const std::size_t start = ids.size();
  ids.resize(start + other_ids.size());
  for (std::size_t k = 0; k < other_ids.size(); ++k) ids[start + k] = renumbered[other_ids[k]];
}

void append_starts(auto& starts, const auto& others) {
  const std::size_t offset = starts.back();
  for (std::size_t k = 1; k < others.size(); ++k) starts.push_back(offset + others[k]);
}

void check_value(std::string_view name, double value) {
  if (std::abs(value) <= NamedAttributes::max_value) return;
  throw Error(fmt::format("attribute {} has the value {}, which is not within +-{:.0e}.",
                          in_quotes(name), value, NamedAttributes::max_value));
}

// Nothing is added before all is checked, so a refused sequence leaves the corpus as it was.
void check_sequence(const Corpus& corpus, std::span<const Token> tokens,
                    std::span<const std::string> labels) {
  const std::size_t sequence = corpus.num_sequences();
  const bool is_first = corpus.num_tokens() == 0;
  const bool labelled = is_first ? !labels.empty() : !corpus.labels.empty();
  if (labels.size() != (labelled ? tokens.size() : 0)) {
    throw Error(fmt::format("sequence {} has {} tokens and {} labels{}.", sequence, tokens.size(),
                            labels.size(), labelled ? "" : ", but those before it have no labels"));
  }
  for (const Token& token : tokens) {
    const std::size_t columns = is_first ? tokens[0].columns.size() : corpus.columns.size();
    if (token.columns.size() != columns) {
      throw Error(fmt::format("sequence {} has a token with {} columns among tokens with {}.",
                              sequence, token.columns.size(), columns));
    }
    for (const auto& [name, value] : token.attributes) check_value(name, value);
    for (const auto& [name, value] : token.edge_attributes) check_value(name, value);
  }
}

}  // namespace

void Column::append(const Column& other) { append_ids(values, ids, other.values, other.ids); }

void NamedAttributes::add(std::string_view name, double value) {
  check_value(name, value);
  if (value != 1 || !rows.values.empty()) {
    rows.values.resize(rows.ids.size(), 1);
    rows.values.push_back(static_cast<float>(value));
  }
  rows.ids.push_back(names.intern(name));
  rows.count = names.size();
}

void NamedAttributes::append(const NamedAttributes& other) {
  if (!other.rows.values.empty()) {
    rows.values.resize(rows.ids.size(), 1);
    rows.values.insert(rows.values.end(), other.rows.values.begin(), other.rows.values.end());
  }
  append_starts(rows.starts, other.rows.starts);
  append_ids(names, rows.ids, other.names, other.rows.ids);
  if (!rows.values.empty()) rows.values.resize(rows.ids.size(), 1);
  rows.count = names.size();
}

void Corpus::add(std::span<const Token> tokens, std::span<const std::string> token_labels,
                 double sequence_importance) {
  check_sequence(*this, tokens, token_labels);
  if (num_tokens() == 0 && !tokens.empty()) {
    columns.resize(tokens[0].columns.size());
    layout = {columns.empty() ? CorpusFormat::crfsuite : CorpusFormat::columns, columns.size() + 1,
              columns.size()};
  }
  for (auto* named : {&attributes, &edge_attributes}) {
    named->rows.starts.resize(num_tokens() + 1, named->rows.ids.size());
  }
  for (const Token& token : tokens) {
    for (std::size_t c = 0; c < columns.size(); ++c) columns[c].push_back(token.columns[c]);
    for (const auto& [name, value] : token.attributes) attributes.add(name, value);
    for (const auto& [name, value] : token.edge_attributes) edge_attributes.add(name, value);
    attributes.end_token();
    edge_attributes.end_token();
  }
  for (const std::string& label : token_labels) labels.push_back(label);
  starts.push_back(num_tokens() + tokens.size());
  importance.push_back(sequence_importance);
}

void Corpus::add_words(const std::vector<std::string>& words,
                       const std::vector<std::string>& word_labels) {
  std::vector<Token> tokens;
  tokens.reserve(words.size());
  for (const std::string& word : words) tokens.push_back({.columns = {word}});
  add(tokens, word_labels);
}

void Corpus::append(const Corpus& other) {
  if (num_tokens() > 0 && other.num_sequences() > 0 &&
      (columns.size() != other.columns.size() || labels.empty() != other.labels.empty())) {
    throw Error("corpora can be joined only if they have the same columns.");
  }
  for (const std::size_t mark : other.document_marks)
    document_marks.push_back(num_sequences() + mark);
  if (other.num_sequences() == 0) return;
  if (num_tokens() == 0) {
    layout = other.layout;
    columns.resize(other.columns.size());
  }
  for (std::size_t c = 0; c < columns.size(); ++c) columns[c].append(other.columns[c]);
  attributes.append(other.attributes);
  edge_attributes.append(other.edge_attributes);
  labels.append(other.labels);
  second_labels.append(other.second_labels);
  heads.insert(heads.end(), other.heads.begin(), other.heads.end());
  append_starts(starts, other.starts);
  importance.insert(importance.end(), other.importance.begin(), other.importance.end());
}

std::vector<std::size_t> Corpus::documents(std::size_t most_sequences) const {
  std::vector<std::size_t> firsts;
  auto mark = document_marks.begin();
  for (std::size_t s = 0; s < num_sequences(); ++s) {
    while (mark != document_marks.end() && *mark < s) ++mark;
    const bool is_marked = mark != document_marks.end() && *mark == s;
    if (s == 0 || is_marked || s - firsts.back() >= most_sequences) firsts.push_back(s);
  }
  firsts.push_back(num_sequences());
  return firsts;
}

}  // namespace sepset
