#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "hmm/reading.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

constexpr std::size_t no_column = std::string::npos;

// Puts the rows of each sequence together, in their order.
template <class T>
void regroup(std::vector<T>& items, std::span<const std::uint32_t> sequence_of,
             std::vector<std::size_t> places) {
  const std::size_t width = items.size() / sequence_of.size();
  std::vector<T> grouped(items.size());
  for (std::size_t row = 0; row < sequence_of.size() && width > 0; ++row)
    std::copy_n(&items[row * width], width, &grouped[places[sequence_of[row]]++ * width]);
  items = std::move(grouped);
}

class CsvReader {
 public:
  CsvReader(ObservationFile& file, const Hmm& model, const ObservationOptions& options)
      : file_(file), data_(file.data), model_(model), options_(options) {}

  void read() {
    if (!find_first_row()) return;
    choose_columns();
    std::size_t empty_rows = 0;
    while (file_.next_line()) {
      if (file_.line().starts_with("# ")) continue;
      split();
      if (std::ranges::all_of(fields_, &std::string_view::empty)) {
        ++empty_rows;
        continue;
      }
      if (empty_rows > 0 && file_.size() > 0) add_empty_rows(empty_rows);
      empty_rows = 0;
      add_row();
    }
    end_sequences();
    if (options_.columns.empty() && model_.columns.empty() && columns_.size() > 1)
      refuse_counters();
  }

 private:
  bool find_first_row() {
    while (file_.next_line()) {
      if (is_csv_preamble(file_.line())) continue;
      splitter_ = CsvSplitter(separator_of(trim(file_.line())));
      return true;
    }
    return false;
  }

  [[nodiscard]] char separator_of(std::string_view line) const {
    const auto found = find_csv_separator(line, options_.decimal_comma ? "\t;|" : "\t;,|");
    if (found) return *found;
    const std::size_t space = line.find(' ');
    if (space != std::string::npos && number_in(line.substr(0, space))) return ' ';
    return options_.decimal_comma ? ';' : ',';
  }

  void split() {
    fields_ = splitter_.split(file_.lines());
    std::ranges::transform(fields_, fields_.begin(), without_formula_guard);
  }

  [[nodiscard]] std::optional<double> number_in(std::string_view field) const {
    if (!options_.decimal_comma) return parse_real(trim(field));
    if (field.find('.') != std::string::npos) return std::nullopt;
    std::string text(trim(field));
    std::ranges::replace(text, ',', '.');
    return parse_real(text);
  }

  [[nodiscard]] bool is_header() const {
    if (options_.header) return *options_.header;
    if (fields_.size() > 1 && fields_[0].empty() && fields_[1] == "0") return true;  // From pandas.
    const auto is_value = [&](std::string_view field) {
      return field.find_first_not_of("+-.,0123456789") == std::string::npos || number_in(field) ||
             std::ranges::find(model_.symbols, field) != model_.symbols.end();
    };
    if (std::ranges::all_of(fields_, means_missing)) return false;
    if (std::ranges::any_of(fields_, [&](const auto& f) { return !f.empty() && is_value(f); }))
      return false;
    const bool is_named = !options_.columns.empty() || !model_.symbols.empty();
    if (!has_symbols_ || fields_.size() > 1 || is_named) return true;
    throw file_.error(fmt::format("{} may be a symbol or a header. Say --header or --no-header.",
                                  in_quotes(fields_[0])));
  }

  [[nodiscard]] std::size_t named(std::string_view name) const {
    const auto matches = [&](const std::string& other) {
      return ascii_lower(trim(other)) == ascii_lower(name);
    };
    if (std::ranges::count_if(header_, matches) > 1)
      throw file_.error(fmt::format("two columns are named {}.", in_quotes(name)));
    const auto found = std::ranges::find_if(header_, matches);
    return found == header_.end() ? no_column : static_cast<std::size_t>(found - header_.begin());
  }

  [[nodiscard]] std::size_t column(const std::string& name) const {
    if (named(name) != no_column) return named(name);
    const long long number = parse_integer(name).value_or(-1);
    if (number >= 0 && static_cast<std::size_t>(number) < width_) return number;
    throw file_.error(fmt::format(
        "there is no column {} in the first row, {}. Remove any title above the header.",
        in_quotes(name), in_quotes(file_.line())));
  }

  void choose_columns() {
    split();
    while (fields_.size() > 1 && fields_.back().empty()) fields_.pop_back();
    width_ = fields_.size();
    first_line_ = file_.line_number();
    is_header() ? header_.assign(fields_.begin(), fields_.end()) : file_.unread_line();
    const std::string& sequences = options_.sequence_column;
    sequence_column_ = sequences.empty() ? named("sequence") : column(sequences);
    if (!options_.state_column.empty()) state_column_ = column(options_.state_column);
    const bool as_in_model = options_.columns.empty() && !header_.empty();
    for (const std::string& name : as_in_model ? model_.columns : options_.columns)
      columns_.push_back(column(name));
    for (std::size_t c = 0, end = columns_.empty() ? width_ : 0; c < end; ++c) {
      if (c != sequence_column_ && c != state_column_ && c != named("state") &&
          (header_.empty() || !header_[c].empty())) {
        columns_.push_back(c);
      }
    }
    if (columns_.empty() || (has_symbols_ && columns_.size() > 1)) {
      throw file_.error(fmt::format("there are {} columns of {}. Choose {} with --columns.",
                                    columns_.size(), has_symbols_ ? "symbols" : "numbers",
                                    has_symbols_ ? "one" : "them"));
    }
    data_.dimensions = columns_.size();
    for (std::size_t k = 0; k < columns_.size() && !header_.empty(); ++k) {
      if (named(header_[columns_[k]]) != no_column) data_.columns.push_back(header_[columns_[k]]);
    }
  }

  void add_empty_rows(std::size_t count) {
    if (sequence_column_ != no_column || options_.empty_rows == EmptyRows::skip) return;
    if (!options_.empty_rows) {
      throw file_.error(
          "an empty row comes before this one. Use --empty-rows missing if it is a missing "
          "observation, separate if it ends a sequence, or skip.");
    }
    if (options_.empty_rows == EmptyRows::separate) return data_.starts.push_back(file_.size());
    for (; count > 0; --count) {
      for (const std::size_t c : columns_) add_cell("", c);
      if (state_column_ != no_column) file_.add_state("");
    }
  }

  void add_row() {
    while (fields_.size() > width_ && fields_.back().empty()) fields_.pop_back();
    if (fields_.size() != width_) {
      throw file_.error(fmt::format(
          "this row has {} fields, but line {} has {}. Remove any title or footer; for numbers "
          "such as 1,5 use --decimal-comma.",
          fields_.size(), first_line_, width_));
    }
    if (std::ranges::equal(fields_, header_)) throw file_.error("the header is repeated here.");
    for (const std::size_t c : columns_) add_cell(fields_[c], c);
    if (state_column_ != no_column) file_.add_state(fields_[state_column_]);
    if (sequence_column_ == no_column) return;
    if (fields_[sequence_column_].empty()) throw file_.error("this row names no sequence.");
    sequence_of_.push_back(sequences_.intern(fields_[sequence_column_]));
  }

  void add_cell(std::string_view field, std::size_t c) {
    if (has_symbols_) return file_.add_symbol(field);
    const std::optional<double> number = number_in(field);
    if (!number && !means_missing(field)) {
      throw file_.error(fmt::format(
          "{} in column {} is not a finite number. Choose the columns with --columns; a missing "
          "value is empty or NA, 1,5 needs --decimal-comma, and symbols --emissions categorical.",
          in_quotes(field), name_of(c)));
    }
    data_.values.push_back(number.value_or(std::nan("")));
  }

  void end_sequences() {
    if (file_.size() == 0) return;
    if (sequence_column_ == no_column) return data_.starts.push_back(file_.size());
    std::vector<std::size_t> lengths(sequences_.size());
    for (const std::uint32_t sequence : sequence_of_) ++lengths[sequence];
    const std::string last = ascii_lower(sequences_[sequence_of_.back()]);
    if (lengths[sequence_of_.back()] == 1 && (last == "total" || last == "sum"))
      throw file_.error_at(0,
                           "the last row looks like a total. Remove it, or rename its sequence.");
    data_.starts = starts_of(lengths);
    for (std::size_t s = 0; s < lengths.size(); ++s) data_.names.emplace_back(sequences_[s]);
    if (std::ranges::is_sorted(sequence_of_)) return;
    regroup(data_.symbols, sequence_of_, data_.starts);
    regroup(data_.values, sequence_of_, data_.starts);
    regroup(data_.known_states, sequence_of_, data_.starts);
  }

  // A time or a row number, taken for an observation, would decide the states by itself.
  void refuse_counters() const {
    constexpr std::size_t beyond_chance = 12;
    const std::size_t width = columns_.size();
    for (std::size_t k = 0; k < width; ++k) {
      std::size_t steps = 0;
      bool rises = true;
      for (std::size_t s = 0; rises && s + 1 < data_.starts.size(); ++s) {
        for (std::size_t t = data_.starts[s] + 1; rises && t < data_.starts[s + 1]; ++t, ++steps)
          rises = data_.values[t * width + k] > data_.values[(t - 1) * width + k];
      }
      if (!rises || steps < beyond_chance) continue;
      throw file_.error_at(first_line_,
                           fmt::format("column {} rises in every row, like a time or an index. "
                                       "Choose the columns with --columns.",
                                       name_of(columns_[k])));
    }
  }

  [[nodiscard]] std::string name_of(std::size_t c) const {
    return header_.empty() ? std::to_string(c) : in_quotes(header_[c]);
  }

  ObservationFile& file_;
  HmmData& data_;
  const Hmm& model_;
  const ObservationOptions& options_;
  bool has_symbols_ = model_.kind() == EmissionKind::categorical;
  CsvSplitter splitter_;
  std::size_t first_line_ = 0;
  std::size_t width_ = 0;
  std::vector<std::string> header_;
  Fields fields_;
  std::vector<std::size_t> columns_;
  std::size_t sequence_column_ = no_column;
  std::size_t state_column_ = no_column;
  StringTable sequences_;
  std::vector<std::uint32_t> sequence_of_;  // [row]
};

}  // namespace

void read_csv(ObservationFile& file, const Hmm& model, const ObservationOptions& options) {
  CsvReader(file, model, options).read();
}

}  // namespace sepset
