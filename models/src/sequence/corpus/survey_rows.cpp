#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "corpus/file_shape.hpp"

namespace sepset {
namespace {

constexpr std::size_t sample_size = 500;

struct Row {
  std::string_view text;
  std::size_t line;
};

// The first lines that are surely rows. Those that begin with '#' count only if there are no
// others.
std::vector<Row> sample_rows(const Text& sample) {
  std::vector<Row> rows;
  std::vector<Row> doubtful;
  for (Lines lines(sample); rows.size() < sample_size && lines.next();) {
    const std::string_view text = trim(lines.line());
    if (text.empty() || is_document_marker(text.substr(0, text.find_first_of(" \t")))) continue;
    if (!text.starts_with('#')) {
      rows.push_back({lines.line(), lines.number()});
    } else if (!text.starts_with("# ")) {
      doubtful.push_back({lines.line(), lines.number()});
    }
  }
  return rows.empty() ? doubtful : rows;
}

// The most common number of fields, the first row's in a tie, and how many rows have it.
std::pair<std::size_t, std::size_t> usual_fields(std::span<const Row> rows,
                                                 const FileShape& shape) {
  std::map<std::size_t, std::size_t> votes;
  std::pair<std::size_t, std::size_t> best;
  Fields fields;
  for (const Row& row : rows) {
    shape.split(row.text, fields);
    if (++votes[fields.size()] > best.second) best = {fields.size(), votes[fields.size()]};
  }
  return best;
}

bool is_one_of(std::string_view word, std::string_view choices) {
  Fields fields;
  split_on_blanks(choices, fields);
  return std::ranges::count(fields, ascii_lower(word)) > 0;
}

bool is_header(const Fields& fields, const ReadOptions& options) {
  if (!options.label_column.empty() && !parse_integer(options.label_column)) {
    const std::string name = ascii_lower(options.label_column);
    return std::ranges::any_of(fields, [&](auto field) { return ascii_lower(field) == name; });
  }
  return fields.size() > 1 &&
         is_one_of(fields.front(), "word words token tokens form text char character") &&
         is_one_of(fields.back(),
                   "label labels tag tags ner ner_tag ner_tags entity chunk pos upos xpos gold "
                   "class category bio iob iob2 bioes ne pred predicted prediction");
}

// A header is the first full row. Other lines above it are its title, which a spreadsheet pads.
void find_header(std::span<const Row> rows, const ReadOptions& options, FileShape& shape) {
  constexpr std::size_t most_title_lines = 5;
  Fields fields;
  for (const Row& row : rows.first(std::min(rows.size(), most_title_lines + 1))) {
    shape.split(row.text, fields);
    if (fields.size() != shape.num_fields || fields.back().empty()) continue;
    if (is_header(fields, options)) {
      shape.header = fields;
      shape.header_line = row.line;
    }
    return;
  }
}

void survey_columns(std::span<const Row> rows, const ReadOptions& options, const CorpusNeeds& needs,
                    FileShape& shape) {
  const auto [by_blanks, blank_votes] = usual_fields(rows, shape);
  const auto [by_tabs, tab_votes] = usual_fields(rows, {.only_tabs = true});
  shape.has_tabs = by_tabs > 1;
  // Tabs alone divide the rows if they do so more evenly than blanks. A row or two can hold equally
  // many spaces by chance.
  const bool by_chance = rows.size() < 3 && by_blanks > by_tabs;
  shape.only_tabs =
      shape.has_tabs && (by_tabs == by_blanks || tab_votes > blank_votes || by_chance);
  // So they do if the model knows words with spaces, and blanks would divide the rows unevenly.
  if (needs.trained_on && needs.trained_on->spaces_in_cells &&
      (blank_votes < rows.size() || rows.size() < 3))
    shape.only_tabs = true;
  shape.num_fields = shape.only_tabs ? by_tabs : by_blanks;
  find_header(rows, options, shape);
}

std::optional<CorpusFormat> format_by_name(std::string_view file) {
  const std::string name = ascii_lower(std::filesystem::path(file).filename().string());
  if (name.find(".conllu") != std::string::npos) return CorpusFormat::conllu;
  if (name.find(".crfsuite") != std::string::npos) return CorpusFormat::crfsuite;
  return std::nullopt;
}

bool looks_like_conllu(std::span<const Row> rows) {
  Fields fields;
  split_on('\t', trim(rows[0].text), fields);
  const bool starts_a_sentence = fields[0] == "1" || fields[0].starts_with("1-");
  return starts_a_sentence &&
         (fields.size() == conllu_fields || fields.size() == conllu_fields + 1);
}

// Attributes are written like `w[0]=the`, `U02\:the` or `x:0.5`; a column of words is not.
bool looks_like_crfsuite(std::span<const Row> rows) {
  Fields fields;
  return std::ranges::all_of(rows, [&](const Row& row) {
    split_on('\t', trim(row.text), fields);
    const auto is_attribute = [](std::string_view field) {
      const std::size_t colon = field.find(':', 1);
      return field.find('=', 1) != field.npos ||
             (colon != field.npos &&
              (field[colon - 1] == '\\' || parse_real(field.substr(colon + 1))));
    };
    return fields.size() > 2 && !is_attribute(fields[0]) && is_attribute(fields.back()) &&
           2 * static_cast<std::size_t>(std::ranges::count_if(fields, is_attribute)) >
               fields.size();
  });
}

// These would pass for rows of strange words, so they are named rather than misread.
void refuse_other_formats(const Text& sample, std::span<const Row> rows) {
  const auto refuse = [&](std::string_view what) {
    throw InputError(sample.file, rows[0].line,
                     fmt::format("this looks like {}, which cannot be read. Write a token on each "
                                 "line, with tabs between its columns and no quotes; or, if it is "
                                 "meant as it stands, name its --format.",
                                 what));
  };
  const auto nearly_all_begin_with = [&](auto is_sign) {
    const auto count = std::ranges::count_if(rows, [&](const Row& row) {
      const std::string_view text = trim(row.text);
      return is_sign(text.substr(0, text.find_first_of(" \t")));
    });
    return rows.size() >= 3 && 5 * count >= 4 * std::ssize(rows);
  };
  const std::string_view first = trim(rows[0].text);
  if (first.starts_with("{\"") || first.starts_with("[{\""))
    refuse(R"(JSON with no graph's "nodes" on its first line)");
  for (const char separator : {',', ';'}) {
    if (first.find('\t') == first.npos && nearly_all_begin_with([&](auto field) {
          return field.find(separator, 1) != field.npos &&
                 field.find_first_not_of("0123456789,.") != field.npos;
        })) {
      refuse(fmt::format("CSV with '{}' between the columns", separator));
    }
  }
  if (nearly_all_begin_with([](auto field) { return field.size() > 2 && field[0] == '"'; })) {
    refuse("a table with its fields in quotes");
  }
}

CorpusFormat choose_format(const Text& sample, std::span<const Row> rows,
                           const ReadOptions& options, const CorpusNeeds& needs) {
  if (options.format) return *options.format;
  refuse_other_formats(sample, rows);
  if (const auto named = format_by_name(sample.file)) return *named;
  if (needs.trained_on && needs.trained_on->format == CorpusFormat::crfsuite) {
    return CorpusFormat::crfsuite;
  }
  if (looks_like_conllu(rows)) return CorpusFormat::conllu;
  if (options.label_column.empty() && !needs.trained_on && looks_like_crfsuite(rows)) {
    throw InputError(sample.file, rows[0].line,
                     "this looks like CRFsuite's format, with the label first. Say which it is: "
                     "--format crfsuite or --format columns.");
  }
  return CorpusFormat::columns;
}

}  // namespace

void FileShape::split(std::string_view row, Fields& fields) const {
  if (!only_tabs) return split_on_blanks(row, fields);
  split_on('\t', row, fields);
  while (fields.size() > std::max<std::size_t>(num_fields, 1) && trim(fields.back()).empty()) {
    fields.pop_back();
  }
  for (std::string_view& field : fields) field = trim(field);
  // A file that was edited by hand may have a row with spaces, or with two tabs to line it up.
  if (fields.size() != num_fields && num_fields > 0 && format == CorpusFormat::columns) {
    Fields others;
    split_on_blanks(row, others);
    if (others.size() == num_fields) fields = others;
  }
}

bool is_comment(std::string_view line, const Fields& fields, const FileShape& shape) {
  if (!fields[0].starts_with('#')) return false;
  if (shape.has_tabs)
    return trim(line).find('\t') == std::string_view::npos || fields.size() != shape.num_fields;
  // `#` is also a token, so a line that could be a row is one, unless it is a well-known comment.
  return fields.size() != shape.num_fields ||
         (fields[0] == "#" && fields.size() > 1 &&
          (is_one_of(fields[1], "newdoc newpar doc document id sent sent_id sentence text") ||
           fields[1].find('=', 1) != std::string_view::npos ||
           (fields.size() > 2 && fields[2] == "=")));
}

std::optional<FileShape> survey_rows(const Text& sample, const ReadOptions& options,
                                     const CorpusNeeds& needs) {
  const std::vector<Row> rows = sample_rows(sample);
  if (rows.empty()) return std::nullopt;
  FileShape shape{.format = choose_format(sample, rows, options, needs)};
  if (shape.format == CorpusFormat::columns) {
    survey_columns(rows, options, needs, shape);
  } else {
    shape.has_tabs = shape.only_tabs = true;
  }
  if (shape.format == CorpusFormat::conllu) {
    // What `tag` wrote has one field more.
    shape.num_fields = std::max(usual_fields(rows, shape).first, conllu_fields);
  }
  return shape;
}

std::string_view name_of(CorpusFormat format) {
  constexpr std::array names = {"columns", "conllu", "crfsuite"};
  return names.at(static_cast<std::size_t>(format));
}

}  // namespace sepset
