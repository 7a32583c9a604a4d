#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "corpus/file_shape.hpp"

namespace sepset {
namespace {

constexpr std::array<std::string_view, conllu_fields> conllu_names = {
    "ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"};

template <class... Args>
[[noreturn]] void fail(const Text& sample, fmt::format_string<Args...> cause, Args&&... args) {
  throw InputError(sample.file, 0, fmt::format(cause, std::forward<Args>(args)...));
}

std::optional<std::size_t> chosen_label_field(const FileShape& shape, const Text& sample,
                                              const ReadOptions& options) {
  if (options.label_column.empty()) return std::nullopt;
  const auto count = static_cast<long long>(shape.num_fields);
  if (const auto number = parse_integer(options.label_column)) {
    if (*number >= -count && *number < count)
      return static_cast<std::size_t>((*number + count) % count);
    fail(sample, "the label column is {}, but the rows have {} columns, numbered from 0.", *number,
         count);
  }
  const auto names = shape.format == CorpusFormat::conllu
                         ? std::span(conllu_names.data(), conllu_fields)
                         : std::span(shape.header);
  for (std::size_t field = 0; field < names.size(); ++field) {
    if (ascii_lower(names[field]) == ascii_lower(options.label_column)) return field;
  }
  if (names.empty())
    fail(sample, "no header row names a column {}.", in_quotes(options.label_column));
  fail(sample, "no column is named {}; there are {}.", in_quotes(options.label_column),
       fmt::join(names, ", "));
}

bool needs_only_words(const CorpusNeeds& needs) {
  return !needs.columns ||
         std::ranges::all_of(*needs.columns, [](auto column) { return column == 0; });
}

// A template does not count the ID, so that its column 0 is the word here as everywhere.
void assign_conllu(FileShape& shape, const Text& sample, std::optional<std::size_t> chosen,
                   const CorpusNeeds& needs) {
  const auto& trained = needs.trained_on;
  const bool same_format = trained && trained->format == CorpusFormat::conllu;
  if (trained && !same_format && !needs_only_words(needs)) {
    fail(sample, "this is CoNLL-U, but the model reads {} columns of a column file.",
         trained->num_columns - 1);
  }
  shape.label_field = chosen.value_or(same_format ? trained->label_column + 1 : upos_field);
  if (*shape.label_field < 2) fail(sample, "the label cannot be the ID or the FORM.");
  shape.layout = {shape.format, conllu_fields - 1, *shape.label_field - 1};
  for (const std::size_t column : needs.columns.value_or(std::vector<std::size_t>{0})) {
    if (column >= shape.layout.num_columns || column == shape.layout.label_column) continue;
    shape.sources.push_back({column + 1, column});
  }
}

void assign_training_columns(FileShape& shape, const Text& sample,
                             std::optional<std::size_t> chosen, const CorpusNeeds& needs) {
  if (shape.num_fields == 1 && needs.labels) {
    fail(
        sample,
        "the rows have 1 column, but need a word and a label, with a space or a tab between them.");
  }
  if (shape.num_fields > 1) shape.label_field = chosen.value_or(shape.num_fields - 1);
  shape.layout = {shape.format, std::max<std::size_t>(shape.num_fields, 2),
                  shape.label_field.value_or(1)};
  for (std::size_t field = 0; field < shape.num_fields; ++field) {
    if (field == shape.label_field) continue;
    if (!needs.columns || std::ranges::count(*needs.columns, field) > 0)
      shape.sources.push_back({field, field});
  }
}

// The file's input columns are the model's, in the same order; only the label may move or be gone.
void assign_model_columns(FileShape& shape, const Text& sample, std::optional<std::size_t> chosen,
                          const CorpusNeeds& needs, ColumnLayout trained) {
  if (trained.format == CorpusFormat::conllu) {
    if (!needs_only_words(needs))
      fail(sample, "the model reads several columns of CoNLL-U, which this is not.");
    trained = {trained.format, std::max<std::size_t>(shape.num_fields, 2),
               std::max<std::size_t>(shape.num_fields, 2) - 1};
  }
  shape.label_field = chosen;
  if (!chosen && shape.num_fields == trained.num_columns) shape.label_field = trained.label_column;
  const std::size_t inputs = shape.num_fields - (shape.label_field ? 1 : 0);
  bool fits = inputs < trained.num_columns && (shape.label_field || !needs.labels);
  for (const std::size_t column : needs.columns.value_or(std::vector<std::size_t>())) {
    const std::size_t rank = column - (column > trained.label_column ? 1 : 0);
    fits = fits && rank < inputs;
    shape.sources.push_back(
        {rank + (shape.label_field && rank >= *shape.label_field ? 1 : 0), column});
  }
  if (!fits) {
    fail(sample, "the rows have {} column{}, but the model was trained on {}{}.", shape.num_fields,
         shape.num_fields == 1 ? "" : "s", trained.num_columns,
         needs.labels ? ", the label included"
                      : fmt::format(", or {} without the label", trained.num_columns - 1));
  }
  shape.layout = trained;
}

}  // namespace

void assign_fields(FileShape& shape, const Text& sample, const ReadOptions& options,
                   const CorpusNeeds& needs) {
  shape.reads_labels = needs.labels;
  const bool ready_made = shape.format == CorpusFormat::crfsuite;
  if (needs.trained_on && ready_made != (needs.trained_on->format == CorpusFormat::crfsuite)) {
    fail(sample, "this is in the {} format, but the model was trained on the {} format.",
         name_of(shape.format), name_of(needs.trained_on->format));
  }
  if (ready_made) {
    if (!options.label_column.empty() && options.label_column != "0") {
      fail(sample, "in CRFsuite's format the label is always column 0.");
    }
    shape.label_field = 0;
    shape.layout = {shape.format, 1, 0};
    return;
  }
  const auto chosen = chosen_label_field(shape, sample, options);
  if (shape.format == CorpusFormat::conllu) {
    assign_conllu(shape, sample, chosen, needs);
  } else if (needs.trained_on) {
    assign_model_columns(shape, sample, chosen, needs, *needs.trained_on);
  } else {
    assign_training_columns(shape, sample, chosen, needs);
  }
}

void assign_tagged_fields(FileShape& shape, const Text& sample, const ReadOptions& options) {
  if (sample.content.find("\n# rank = 2 ") != std::string::npos) {
    fail(sample, "this has several paths for each sequence. Tag it without --nbest.");
  }
  shape.layout = {shape.format, 2, 1};
  if (shape.format == CorpusFormat::crfsuite) {
    shape.label_field = 0;
    shape.sources = {{0, 0}};  // That parser takes any source to mean the last field.
    return;
  }
  const bool conllu = shape.format == CorpusFormat::conllu;
  if (shape.num_fields < (conllu ? conllu_fields + 1 : 2)) {
    fail(sample, "the rows have {} column{}, with none for a prediction after the gold label.",
         shape.num_fields, shape.num_fields == 1 ? "" : "s");
  }
  shape.label_field = chosen_label_field(shape, sample, options)
                          .value_or(conllu ? upos_field : shape.num_fields - 2);
  shape.sources = {{shape.num_fields - 1, 0}};
}

}  // namespace sepset
