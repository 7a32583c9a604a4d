#include <fmt/format.h>

#include <charconv>
#include <mutex>
#include <nlohmann/json.hpp>

#include "corpus/block_reader.hpp"
#include "sepset/models/sequence/tagger.hpp"

namespace sepset {
namespace {

// Six decimals. Marginals are most of what is written, and this is far faster than formatting them.
void append_probability(double probability, std::string& out) {
  std::array<char, 8> digits{};
  const auto millionths = std::lrint(std::min(probability, 1.0) * 1e6);
  std::to_chars(digits.begin(), digits.end(), 10'000'000 + millionths);
  digits[0] = digits[1];
  digits[1] = '.';
  out.append(digits.data(), digits.size());
}

// Writes the answers for one block.
class BlockWriter {
 public:
  BlockWriter(const SequenceModel& model, const Block& block, const TagOptions& options,
              TagOutput output)
      : labels_(model.labels()),
        second_labels_(model.second_labels()),
        block_(block),
        output_(output),
        with_spans_(options.spans),
        copied_(block.text.content.data()) {
    const bool has_header =
        block.shape != nullptr && block.shape->header_line >= block.text.first_line;
    if (has_header && output != TagOutput::json_lines) extend_header(options.marginals);
  }

  void add(std::size_t sequence, const Tagging& tagging) {
    first_ = block_.corpus.starts[sequence];
    if (output_ == TagOutput::json_lines) return add_json(tagging);

    const std::string_view rows = rows_of(tagging.labels.size());
    copy_up_to(rows.data());
    for (const ScoredSpan& span : tagging.spans) {
      out_ += fmt::format("# span = {} {} {} {:.6f} {}\n", span.begin + 1, span.end,
                          span.type.empty() ? "_" : span.type, span.confidence, text_of(span));
    }
    if (tagging.best_paths.empty()) return add_rows(tagging.labels, tagging);
    for (std::size_t rank = 0; rank < tagging.best_paths.size(); ++rank) {
      const ScoredPath& path = tagging.best_paths[rank];
      if (rank > 0) out_ += "\n\n";
      out_ += fmt::format("# rank = {} probability = {:.6g}\n", rank + 1, path.probability);
      copied_ = rows.data();
      add_rows(path.labels, tagging);
      copy_up_to(rows.data() + rows.size());
    }
  }

  std::string finish() && {
    const std::string& content = block_.text.content;
    if (output_ != TagOutput::json_lines) copy_up_to(content.data() + content.size());
    return std::move(out_);
  }

 private:
  void copy_up_to(const char* end) { out_.append(std::exchange(copied_, end), end); }

  [[nodiscard]] char field_separator() const {
    return block_.shape->has_tabs || block_.shape->num_fields == 1 ? '\t' : ' ';
  }

  [[nodiscard]] bool fills(std::optional<std::size_t> field) const {
    return output_ == TagOutput::fill && field;
  }

  // The new columns get names, so that the output is still a table.
  void extend_header(bool with_marginals) {
    Lines lines(block_.text);
    while (lines.number() < block_.shape->header_line) lines.next();
    const std::string_view names = trim(lines.line());
    copy_up_to(names.data() + names.size());
    copied_ = lines.line().data() + lines.line().size();
    if (!second_labels_.empty() && !fills(block_.shape->second_label_field))
      (out_ += field_separator()) += "second_predicted";
    if (!fills(block_.shape->label_field)) (out_ += field_separator()) += "predicted";
    for (const StringTable* labels : {&second_labels_, &labels_}) {
      for (std::size_t j = 0; with_marginals && j < labels->size(); ++j)
        (out_ += field_separator()) += (*labels)[j];
    }
  }

  // The rows of the current sequence, with any ranges and empty nodes of CoNLL-U at its ends.
  [[nodiscard]] std::string_view rows_of(std::size_t length) const {
    const std::string_view text = block_.text.content;
    const std::string_view last = block_.rows[first_ + length - 1];
    auto begin = static_cast<std::size_t>(block_.rows[first_].data() - text.data());
    auto end = static_cast<std::size_t>(last.data() - text.data()) + last.size();
    const auto has_id = [&](std::size_t at) {
      return block_.shape->format == CorpusFormat::conllu && at < text.size() && text[at] >= '0' &&
             text[at] <= '9';
    };
    const auto line_before = [&](std::size_t at) { return text.rfind('\n', at - 2) + 1; };
    while (begin > 1 && has_id(line_before(begin))) begin = line_before(begin);
    while (has_id(end + 1)) end = text.find('\n', end + 1);
    return text.substr(begin, end - begin);
  }

  // Puts the labels in the place of those fields of the row that hold them.
  void fill_row(std::string_view row, std::string_view label, std::string_view second) {
    const FileShape& shape = *block_.shape;
    shape.split(row, fields_);
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      if (!shape.is_label(field)) continue;
      copy_up_to(fields_[field].data());
      out_ += field == shape.label_field ? label : second;
      copied_ += fields_[field].size();
    }
  }

  void add_marginals(const StringTable& labels, const std::vector<double>& marginals,
                     std::size_t t) {
    const char separator = field_separator();
    for (std::size_t j = 0; j < labels.size() && !marginals.empty(); ++j) {
      ((out_ += separator) += labels[j]) += '/';
      append_probability(marginals[t * labels.size() + j], out_);
    }
  }

  void add_rows(const Path& path, const Tagging& tagging) {
    const FileShape& shape = *block_.shape;
    const char separator = field_separator();
    for (std::size_t t = 0; t < path.size(); ++t) {
      const std::string_view row = block_.rows[first_ + t];
      const std::string_view content = trim(row);
      const char* end = content.data() + content.size();
      if (shape.only_tabs && shape.num_fields > 0 && content.size() < row.size()) {
        shape.split(row, fields_);  // Its last fields may be empty.
        end = fields_.back().data() + fields_.back().size();
      }
      const std::string_view label = labels_[path[t]];
      const auto second = second_labels_.empty() ? "" : second_labels_[tagging.second_labels[t]];
      if (output_ == TagOutput::fill) fill_row(row, label, second);
      copy_up_to(std::max(end, copied_));
      if (!second.empty() && !fills(shape.second_label_field)) (out_ += separator) += second;
      if (!fills(shape.label_field)) (out_ += separator) += label;
      add_marginals(second_labels_, tagging.second_marginals, t);
      add_marginals(labels_, tagging.marginals, t);
      copied_ = row.data() + row.size();
    }
  }

  // Empty if the rows have no column of words.
  std::string_view word(std::size_t t) {
    const FileShape& shape = *block_.shape;
    if (shape.format == CorpusFormat::crfsuite) return {};
    shape.split(block_.rows[first_ + t], fields_);
    return fields_[shape.format == CorpusFormat::conllu || shape.is_label(0) ? 1 : 0];
  }

  std::string text_of(const ScoredSpan& span) {
    std::string text;
    for (std::size_t t = span.begin; t < span.end; ++t)
      (text += text.empty() ? "" : " ") += word(t);
    return text;
  }

  using Json = nlohmann::ordered_json;

  static Json names(const StringTable& labels, const Path& path) {
    Json list = Json::array();
    for (const Label label : path) list.push_back(labels[label]);
    return list;
  }

  static Json named_rows(const StringTable& labels, const std::vector<double>& marginals) {
    Json rows;
    for (std::size_t at = 0; at < marginals.size(); at += labels.size()) {
      // Appended directly, as looking each label up first would take quadratic time.
      Json::object_t row;
      for (std::size_t j = 0; j < labels.size(); ++j)
        row.emplace_back(labels[j], marginals[at + j]);
      rows.push_back(std::move(row));
    }
    return rows;
  }

  void add_json(const Tagging& tagging) {
    Json object;
    for (std::size_t t = 0;
         t < tagging.labels.size() && block_.shape->format != CorpusFormat::crfsuite; ++t) {
      object["tokens"].push_back(word(t));
    }
    object["labels"] = names(labels_, tagging.labels);
    if (!tagging.marginals.empty()) object["marginals"] = named_rows(labels_, tagging.marginals);
    if (!second_labels_.empty())
      object["second_labels"] = names(second_labels_, tagging.second_labels);
    if (!tagging.second_marginals.empty())
      object["second_marginals"] = named_rows(second_labels_, tagging.second_marginals);
    for (const ScoredPath& path : tagging.best_paths) {
      object["nbest"].push_back(
          {{"labels", names(labels_, path.labels)}, {"probability", path.probability}});
    }
    if (with_spans_) object["spans"] = Json::array();
    for (const ScoredSpan& span : tagging.spans) {
      object["spans"].push_back({{"begin", span.begin},
                                 {"end", span.end},
                                 {"type", span.type},
                                 {"text", text_of(span)},
                                 {"confidence", span.confidence}});
    }
    (out_ += object.dump()) += '\n';
  }

  const StringTable& labels_;
  const StringTable& second_labels_;
  const Block& block_;
  TagOutput output_;
  bool with_spans_;
  const char* copied_;     // How far the block's text has been dealt with.
  std::size_t first_ = 0;  // The first token of the current sequence.
  Fields fields_;
  std::string out_;
};

// Any column file is also valid in CRFsuite's format, where its words would pass for labels.
void require_known_attributes(const Block& block, const Observations& observations) {
  constexpr std::size_t beyond_chance = 50;
  if (block.corpus.attributes.rows.ids.size() < beyond_chance || observations.states.count == 0 ||
      !observations.states.ids.empty()) {
    return;
  }
  throw InputError(block.text.file, 0,
                   "the model knows none of these attributes. It was trained on "
                   "CRFsuite's format, and needs the same features.");
}

// Some structures take longer to set a tagger up than to tag a block, so taggers are used again.
class IdleTaggers {
 public:
  // Throws if the options do not suit the model.
  IdleTaggers(const SequenceModel& model, const TagOptions& options)
      : model_(model), options_(options) {
    idle_.emplace_back(model, options);
  }

  Tagger take() {
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
      Tagger tagger = std::move(idle_.back());
      idle_.pop_back();
      return tagger;
    }
    return Tagger(model_, options_);
  }
  void give_back(Tagger tagger) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(tagger));
  }

 private:
  const SequenceModel& model_;
  const TagOptions& options_;
  std::mutex mutex_;
  std::vector<Tagger> idle_;
};

std::string tag_block(const SequenceModel& model, const Block& block, const TagOptions& options,
                      TagOutput output, IdleTaggers& taggers) {
  if (block.shape == nullptr && block.text.content.find_first_not_of(" \t\n") == std::string::npos)
    return {};
  const Observations observations = model.observe(block.corpus);
  if (block.text.first_line == 1) require_known_attributes(block, observations);
  Tagger tagger = taggers.take();
  BlockWriter writer(model, block, options, output);
  const std::vector<std::size_t> passages = model.passages(block.corpus);
  for (std::size_t p = 0; p + 1 < passages.size(); ++p) {
    std::size_t s = passages[p];
    try {
      for (const Tagging& tagging : tagger.tag(block.corpus, observations, s, passages[p + 1]))
        writer.add(s++, tagging);
    } catch (const Impossible& error) {
      throw InputError(block.text.file, block.line_of(block.corpus.starts[s]), error.what());
    }
  }
  taggers.give_back(std::move(tagger));
  return std::move(writer).finish();
}

}  // namespace

void tag_file(const SequenceModel& model, const std::filesystem::path& path, OutputFile& out,
              const TagOptions& options, const ReadOptions& read, TagOutput output) {
  IdleTaggers taggers(model, options);
  const CorpusNeeds needs = model.needs(false);
  const auto assign = [&](FileShape& shape, const Text& sample) {
    assign_fields(shape, sample, read, needs);
  };
  const auto process = [&](Block& block) {
    return [&out, text = tag_block(model, block, options, output, taggers)] { out.write(text); };
  };
  const std::size_t copies = std::max<std::size_t>(options.nbest, 1);
  const std::size_t growth = copies * (options.marginals ? 1 + model.labels().size() / 8 : 1);
  for_each_block(path, read, needs, {assign, process, growth});
}

}  // namespace sepset
