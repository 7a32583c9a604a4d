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

std::optional<std::size_t> chosen_field(const FileShape& shape, const Text& sample,
                                        const std::string& column,
                                        std::string_view role = "label") {
  if (column.empty()) return std::nullopt;
  const auto count = static_cast<long long>(shape.num_fields);
  if (const auto number = parse_integer(column)) {
    if (*number >= -count && *number < count)
      return static_cast<std::size_t>((*number + count) % count);
    fail(sample, "the {} column is {}, but the rows have {} columns, numbered from 0.", role,
         *number, count);
  }
  const auto names = shape.format == CorpusFormat::conllu
                         ? std::span(conllu_names.data(), conllu_fields)
                         : std::span(shape.header);
  for (std::size_t field = 0; field < names.size(); ++field) {
    if (ascii_lower(names[field]) == ascii_lower(column)) return field;
  }
  if (names.empty()) fail(sample, "no header row names a column {}.", in_quotes(column));
  fail(sample, "no column is named {}; there are {}.", in_quotes(column), fmt::join(names, ", "));
}

bool needs_only_words(const CorpusNeeds& needs) {
  return !needs.columns ||
         std::ranges::all_of(*needs.columns, [](auto column) { return column == 0; });
}

// The fields that the options name.
struct Chosen {
  std::optional<std::size_t> label;
  std::optional<std::size_t> second_label;
};

// A template does not count the ID, so that its column 0 is the word here as everywhere.
void assign_conllu(FileShape& shape, const Text& sample, Chosen chosen, const CorpusNeeds& needs) {
  const auto& trained = needs.trained_on;
  const bool same_format = trained && trained->format == CorpusFormat::conllu;
  if (trained && !same_format && !needs_only_words(needs)) {
    fail(sample, "this is CoNLL-U, but the model reads {} columns of a column file.",
         trained->num_columns - 1);
  }
  const std::size_t label =
      chosen.label.value_or(same_format ? trained->label_column + 1 : upos_field);
  std::size_t second = label == xpos_field ? upos_field : xpos_field;
  if (same_format && trained->second_label_column) second = *trained->second_label_column + 1;
  second = chosen.second_label.value_or(second);
  if (std::min(label, second) < 2) fail(sample, "the label cannot be the ID or the FORM.");
  if (needs.heads && label == head_field) fail(sample, "HEAD gives the tree, and so is no label.");
  shape.label_field = label;
  shape.layout = {shape.format, conllu_fields - 1, label - 1};
  if (needs.second_label) {
    shape.second_label_field = second;
    shape.layout.second_label_column = second - 1;
  }
  for (const std::size_t column : needs.columns.value_or(std::vector<std::size_t>{0})) {
    if (column >= shape.layout.num_columns || shape.layout.is_label(column)) continue;
    shape.sources.push_back({column + 1, column});
  }
}

void assign_training_columns(FileShape& shape, const Text& sample, Chosen chosen,
                             const CorpusNeeds& needs) {
  if (shape.num_fields == 1 && needs.labels) {
    fail(
        sample,
        "the rows have 1 column, but need a word and a label, with a space or a tab between them.");
  }
  const std::size_t last = std::max<std::size_t>(shape.num_fields, 2) - 1;
  const std::size_t label = chosen.label.value_or(chosen.second_label == last ? last - 1 : last);
  if (shape.num_fields > 1) shape.label_field = label;
  if (needs.second_label) {
    if (shape.num_fields < 3)
      fail(sample, "the rows have {} columns, but need a word and two labels.", shape.num_fields);
    shape.second_label_field = chosen.second_label.value_or(label > 1 ? label - 1 : last);
  }
  shape.layout = {.format = shape.format,
                  .num_columns = last + 1,
                  .label_column = shape.label_field.value_or(1),
                  .second_label_column = shape.second_label_field};
  for (std::size_t field = 0; field < shape.num_fields; ++field) {
    if (shape.is_label(field)) continue;
    if (!needs.columns || std::ranges::count(*needs.columns, field) > 0)
      shape.sources.push_back({field, field});
  }
}

// A model that was trained on CoNLL-U takes a column file to have its labels last.
ColumnLayout as_column_file(const FileShape& shape, const Text& sample, const CorpusNeeds& needs) {
  if (!needs_only_words(needs))
    fail(sample, "the model reads several columns of CoNLL-U, which this is not.");
  const std::size_t last = std::max<std::size_t>(shape.num_fields - 1, needs.second_label ? 2 : 1);
  ColumnLayout layout{CorpusFormat::conllu, last + 1, last};
  if (needs.second_label) layout.second_label_column = last - 1;
  return layout;
}

// A file that is one column short lacks the label, but still has any second one.
void find_model_labels(FileShape& shape, Chosen chosen, const ColumnLayout& trained) {
  shape.label_field = chosen.label;
  shape.second_label_field = chosen.second_label;
  const bool is_whole = shape.num_fields == trained.num_columns;
  if (!chosen.label && is_whole) shape.label_field = trained.label_column;
  if (const auto second = trained.second_label_column;
      second && !chosen.second_label && shape.num_fields + 1 >= trained.num_columns) {
    shape.second_label_field = *second - (!is_whole && *second > trained.label_column ? 1 : 0);
  }
}

// The file's input columns are the model's, in the same order; only the labels may move or be gone.
void assign_model_columns(FileShape& shape, const Text& sample, Chosen chosen,
                          const CorpusNeeds& needs, ColumnLayout trained) {
  if (trained.format == CorpusFormat::conllu) trained = as_column_file(shape, sample, needs);
  find_model_labels(shape, chosen, trained);
  const std::size_t labels = needs.second_label ? 2 : 1;
  std::vector<std::size_t> inputs;
  for (std::size_t field = 0; field < shape.num_fields; ++field) {
    if (!shape.is_label(field)) inputs.push_back(field);
  }
  bool fits = inputs.size() + labels <= trained.num_columns &&
              (inputs.size() + labels == shape.num_fields || !needs.labels);
  for (const std::size_t column : needs.columns.value_or(std::vector<std::size_t>())) {
    const std::size_t rank = column - (column > trained.label_column ? 1 : 0) -
                             (column > trained.second_label_column.value_or(column) ? 1 : 0);
    fits = fits && rank < inputs.size();
    if (fits) shape.sources.push_back({inputs[rank], column});
  }
  if (!fits) {
    const std::string_view noun = needs.second_label ? "two labels" : "label";
    fail(sample, "the rows have {} column{}, but the model was trained on {}{}.", shape.num_fields,
         shape.num_fields == 1 ? "" : "s", trained.num_columns,
         needs.labels ? fmt::format(", the {} included", noun)
                      : fmt::format(", or {} without the {}", trained.num_columns - labels, noun));
  }
  shape.layout = trained;
}

void require_suitable_format(const FileShape& shape, const Text& sample, const ReadOptions& options,
                             const CorpusNeeds& needs) {
  if (needs.heads && shape.format != CorpusFormat::conllu) {
    fail(sample, "a tree needs the HEAD field of CoNLL-U, but this is in the {} format.",
         name_of(shape.format));
  }
  if (needs.second_label && shape.format == CorpusFormat::crfsuite)
    fail(sample, "CRFsuite's format has one label for a token, but the structure needs two.");
  if (!needs.second_label && !options.second_label_column.empty())
    throw Error("a second label column is named, but only the structure factorial has one.");
}

}  // namespace

void assign_fields(FileShape& shape, const Text& sample, const ReadOptions& options,
                   const CorpusNeeds& needs) {
  require_suitable_format(shape, sample, options, needs);
  shape.reads_labels = needs.labels;
  shape.reads_heads = needs.heads;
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
  const Chosen chosen{chosen_field(shape, sample, options.label_column),
                      chosen_field(shape, sample, options.second_label_column, "second label")};
  if (shape.format == CorpusFormat::conllu) {
    assign_conllu(shape, sample, chosen, needs);
  } else if (needs.trained_on) {
    assign_model_columns(shape, sample, chosen, needs, *needs.trained_on);
  } else {
    assign_training_columns(shape, sample, chosen, needs);
  }
  if (shape.label_field && shape.label_field == shape.second_label_field)
    fail(sample, "both labels are in column {}. Name two columns.", *shape.label_field);
}

void assign_tagged_fields(FileShape& shape, const Text& sample, const ReadOptions& options) {
  if (!options.second_label_column.empty())
    throw Error("a tagged file is scored on its last column alone, and has no second label.");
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
  shape.label_field = chosen_field(shape, sample, options.label_column)
                          .value_or(conllu ? upos_field : shape.num_fields - 2);
  shape.sources = {{shape.num_fields - 1, 0}};
}

}  // namespace sepset
