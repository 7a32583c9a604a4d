#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <utility>

#include "corpus/block_reader.hpp"

namespace sepset {
namespace {

class RowParser {
 public:
  explicit RowParser(Block& block)
      : block_(block),
        shape_(*block.shape),
        corpus_(block.corpus),
        rows_(block.rows),
        lines_(block.text) {
    corpus_.layout = shape_.layout;
    for (const auto& source : shape_.sources) {
      corpus_.columns.resize(std::max(corpus_.columns.size(), source.column + 1));
    }
  }

  void parse() {
    while (lines_.next()) {
      if (parse_weight() || lines_.number() <= shape_.header_line) continue;
      if (trim(lines_.line()).empty()) {
        end_sequence();
      } else if (shape_.format == CorpusFormat::columns) {
        parse_columns();
      } else if (shape_.format == CorpusFormat::conllu) {
        parse_conllu();
      } else {
        parse_crfsuite();
      }
    }
    end_sequence();
  }

 private:
  [[nodiscard]] std::size_t tokens_so_far() const { return rows_.size() - corpus_.starts.back(); }

  void end_sequence() {
    if (tokens_so_far() == 0 && importance_ != 1) {
      throw lines_.error("no sequence follows the weight. Put it just before the first token.");
    }
    if (tokens_so_far() == 0) return;
    corpus_.starts.push_back(rows_.size());
    corpus_.importance.push_back(std::exchange(importance_, 1));
    const std::string_view line = lines_.line();
    const auto end =
        static_cast<std::size_t>(line.data() - block_.text.content.data()) + line.size();
    block_.ends.push_back(std::min(end + 1, block_.text.content.size()));
    if (shape_.reads_heads) require_tree();
    sentence_id_ = {};
  }

  void mark_document() { corpus_.document_marks.push_back(corpus_.num_sequences()); }

  // `# newdoc`, with or without an id, and `# sent_id = 7`.
  void parse_comment() {
    const std::string_view comment = trim(trim(lines_.line()).substr(1));
    const std::string key = ascii_lower(comment.substr(0, comment.find_first_of(" \t=")));
    if (key == "newdoc" && tokens_so_far() == 0) mark_document();
    if (key == "sent_id") sentence_id_ = trim(comment.substr(comment.find('=') + 1));
  }

  // The sentence begins with the token `first`.
  [[nodiscard]] InputError no_tree(std::size_t first, std::size_t token,
                                   std::string_view cause) const {
    const std::string sentence =
        sentence_id_.empty() ? fmt::format("the sentence from line {}", block_.line_of(first))
                             : fmt::format("sentence {}", in_quotes(sentence_id_));
    return {block_.text.file, block_.line_of(token),
            fmt::format("{} is no tree: {}", sentence, cause)};
  }

  void add_head() {
    const long long head = parse_integer(fields_[head_field]).value_or(-1);
    if (head < 0 || head > std::numeric_limits<std::uint32_t>::max()) {
      throw no_tree(corpus_.starts.back(), rows_.size() - 1,
                    fmt::format("the head of word {} is {}, but must be the ID of a word, or 0 for "
                                "the root.",
                                tokens_so_far(), in_quotes(fields_[head_field])));
    }
    corpus_.heads.push_back(static_cast<std::uint32_t>(head));
  }

  void require_tree() const {
    const std::size_t sequence = corpus_.num_sequences() - 1;
    const std::size_t first = corpus_.starts[sequence];
    if (const auto fault = find_tree_fault(corpus_.heads_of(sequence)))
      throw no_tree(first, first + fault->token, fault->cause);
  }

  void set_importance(std::string_view text) {
    importance_ = parse_real(trim(text)).value_or(-1);
    if (importance_ >= 0 && importance_ <= NamedAttributes::max_value) return;
    throw lines_.error(
        fmt::format("a sequence's weight is {}, but must be a number from 0 to {:.0e}.",
                    in_quotes(trim(text)), NamedAttributes::max_value));
  }

  // The comment `# weight = 2`, before a sequence.
  bool parse_weight() {
    const std::string_view line = lines_.line();
    if (!trim(line).starts_with('#')) return false;
    const std::size_t equals = line.find('=');
    const std::size_t key = line.find('#') + 1;
    if (equals == line.npos || ascii_lower(trim(line.substr(key, equals - key))) != "weight") {
      return false;
    }
    if (shape_.reads_labels) set_importance(line.substr(equals + 1));
    return true;
  }

  void require_all_fields() const {
    if (fields_.size() == shape_.num_fields) return;
    const bool conllu = shape_.format == CorpusFormat::conllu;
    throw lines_.error(fmt::format(
        "this row has {} column{}, but {} have {}{}: {}", fields_.size(),
        fields_.size() == 1 ? "" : "s", conllu ? "CoNLL-U rows" : "the others", shape_.num_fields,
        conllu ? ", with tabs between them" : "", in_quotes(lines_.line())));
  }

  void add_label(Column& labels, std::string_view label) {
    if (label.empty())
      throw lines_.error(fmt::format("the label is empty: {}", in_quotes(lines_.line())));
    labels.push_back(label);
  }

  void add_token() {
    for (const auto [field, column] : shape_.sources)
      corpus_.columns[column].push_back(fields_[field]);
    if (shape_.reads_labels && shape_.label_field)
      add_label(corpus_.labels, fields_[*shape_.label_field]);
    if (shape_.reads_labels && shape_.second_label_field)
      add_label(corpus_.second_labels, fields_[*shape_.second_label_field]);
    rows_.push_back(lines_.line());
    if (shape_.reads_heads) add_head();
  }

  void parse_columns() {
    shape_.split(lines_.line(), fields_);
    if (is_document_marker(fields_[0].substr(0, fields_[0].find(' ')))) {
      end_sequence();
      return mark_document();
    }
    if (tokens_so_far() == 0 && is_comment(lines_.line(), fields_, shape_)) return parse_comment();
    require_all_fields();
    add_token();
  }

  void parse_conllu() {
    if (trim(lines_.line()).starts_with('#')) return parse_comment();
    shape_.split(lines_.line(), fields_);
    const std::string_view id = fields_[0];
    // `3-4` is the surface form of the next words, and `8.1` an empty node.
    const std::size_t mark = id.find_first_of("-.");
    if (mark != std::string_view::npos && parse_integer(id.substr(0, mark)) &&
        parse_integer(id.substr(mark + 1)) > 0) {
      return;
    }
    require_all_fields();
    if (parse_integer(id) != static_cast<long long>(tokens_so_far() + 1)) {
      throw lines_.error(
          fmt::format("the ID is {} where {} is due. An empty line ends each sentence.",
                      in_quotes(id), tokens_so_far() + 1));
    }
    if (shape_.reads_labels && shape_.is_label(upos_field) && fields_[upos_field] == "_") {
      throw lines_.error("UPOS is not set. Fill it in, or name another field with --label-column.");
    }
    add_token();
  }

  // Splits `name:value`, undoing the escapes `\:` and `\\` in the name. The name is valid until the
  // next call.
  std::pair<std::string_view, std::optional<std::string_view>> split_attribute(
      std::string_view field) {
    name_.clear();
    std::size_t run = 0;  // Where the text that has not been copied begins.
    std::size_t at = 0;
    for (; at < field.size() && field[at] != ':'; ++at) {
      if (field[at] != '\\' || at + 1 == field.size()) continue;
      if (field[at + 1] != ':' && field[at + 1] != '\\') continue;
      name_ += field.substr(run, at - run);
      run = ++at;
    }
    const std::string_view name =
        run == 0 ? field.substr(0, at) : name_ += field.substr(run, at - run);
    if (at == field.size()) return {name, std::nullopt};
    return {name, field.substr(at + 1)};
  }

  [[nodiscard]] double value_of(std::string_view field, std::string_view text) const {
    const auto value = parse_real(trim(text));
    if (value && std::abs(*value) <= NamedAttributes::max_value) return *value;
    throw lines_.error(fmt::format(
        "in {}, the value {} is not a number within +-{:.0e}. Write a colon in a name as \\:.",
        in_quotes(field), in_quotes(text), NamedAttributes::max_value));
  }

  // A label has no value, so an unescaped colon is part of it.
  std::string whole_label(std::string_view field) {
    std::string label;
    for (std::optional rest = trim(field); rest;) {
      const auto [name, value] = split_attribute(*rest);
      label += name;
      if (value) label += ':';
      rest = value;
    }
    return label;
  }

  void parse_crfsuite() {
    split_on('\t', lines_.line(), fields_);
    if (const std::string_view first = trim(fields_[0]); first.starts_with("@weight:")) {
      return set_importance(first.substr(first.find(':') + 1));
    }
    if (fields_.size() == 1) {
      // A label may stand alone, but these are signs of attributes after it.
      const std::string_view row = trim(fields_[0]);
      if (row.starts_with("# ")) return;
      if (row.find(' ') != row.npos || row.find('=', row.find_first_of(",;")) != row.npos) {
        throw lines_.error(fmt::format(
            "this row has no tab, which CRFsuite's format has between fields: {}", in_quotes(row)));
      }
    }
    if (shape_.reads_labels) add_label(corpus_.labels, whole_label(fields_[0]));
    rows_.push_back(lines_.line());
    if (!shape_.sources.empty()) return corpus_.columns[0].push_back(trim(fields_.back()));
    for (const std::string_view field : std::span(fields_).subspan(1)) {
      if (field.empty()) continue;
      const auto [name, value] = split_attribute(field);
      corpus_.attributes.add(name, value ? value_of(field, *value) : 1);
    }
    corpus_.attributes.end_token();
  }

  Block& block_;
  const FileShape& shape_;
  Corpus& corpus_;
  std::vector<std::string_view>& rows_;
  Lines lines_;
  Fields fields_;
  std::string name_;
  std::string_view sentence_id_;
  double importance_ = 1;
};

}  // namespace

void parse_rows(Block& block) { RowParser(block).parse(); }

}  // namespace sepset
