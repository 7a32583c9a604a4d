// Chooses the reader, and gives symbols and states the model's numbers.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include "hmm/reading.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

using NameTest = std::function<bool(std::string_view)>;

// Numbers come first, by value.
std::vector<std::string> sorted_names(const MetNames& met, const NameTest& is_missing) {
  std::vector<std::pair<double, std::string_view>> keyed;
  for (std::size_t id = 0; id < met.table.size(); ++id) {
    const std::string_view name = met.table[id];
    if (!is_missing(name)) keyed.emplace_back(parse_real(name).value_or(-forbidden), name);
  }
  std::ranges::sort(keyed);
  std::vector<std::string> names(keyed.size());
  std::ranges::transform(keyed, names.begin(),
                         [](const auto& key) { return std::string(key.second); });
  return names;
}

// The complaint has a {} for the name.
void renumber(const ObservationFile& file, const MetNames& met, std::span<const std::string> names,
              const NameTest& is_missing, std::string_view complaint,
              std::span<std::uint32_t> items) {
  static_assert(StringTable::missing == missing_symbol && missing_symbol == unknown_state);
  StringTable known;
  for (const std::string& name : names) known.intern(name);
  std::vector<std::uint32_t> numbers(met.table.size());
  for (std::size_t id = 0; id < numbers.size(); ++id) {
    numbers[id] = known.find(met.table[id]);
    if (numbers[id] == StringTable::missing && !is_missing(met.table[id])) {
      throw file.error_at(met.first_lines[id],
                          fmt::format(fmt::runtime(complaint), in_quotes(met.table[id])));
    }
  }
  for (std::uint32_t& item : items) item = numbers[item];
}

// In DNA or RNA, N and the other codes of ambiguity are missing; in a protein N is asparagine.
std::string_view missing_letters(const ObservationFile& file, const Hmm& model) {
  const auto is_base = [](std::string_view name) { return name.find_first_of("ACGTUN") == 0; };
  std::vector<std::size_t> counts(file.symbols.table.size());
  for (const Symbol symbol : file.data.symbols) ++counts[symbol];
  std::size_t bases = 0;
  std::size_t others = 0;
  for (std::size_t id = 0; id < counts.size(); ++id) {
    const std::string_view letter = file.symbols.table[id];
    if (letter[0] >= 'A') (is_base(letter) ? bases : others) += counts[id];
  }
  const bool is_nucleic =
      model.symbols.empty() ? others <= bases / 9 : std::ranges::all_of(model.symbols, is_base);
  return is_nucleic ? "-.?XNRYSWKMBDHV" : "-.?X";
}

void number_names(ObservationFile& file, const Hmm& model, ObservationFormat format,
                  bool unknown_as_missing) {
  HmmData& data = file.data;
  const std::string_view letters =
      format == ObservationFormat::fasta ? missing_letters(file, model) : "?";
  const NameTest is_missing = [&](std::string_view name) {
    return format == ObservationFormat::csv
               ? means_missing(name)
               : name.size() == 1 && letters.find(name[0]) != std::string::npos;
  };
  data.alphabet = model.symbols.empty() ? sorted_names(file.symbols, is_missing) : model.symbols;
  renumber(
      file, file.symbols, data.alphabet,
      [&](std::string_view name) { return unknown_as_missing || is_missing(name); },
      "the model has no symbol {}. With --unknown-as-missing it counts as a missing observation.",
      data.symbols);
  data.state_names = model.states.empty() ? sorted_names(file.states, means_missing) : model.states;
  renumber(file, file.states, data.state_names, means_missing,
           "the model has no state {}. An unknown state is left empty, or written ?.",
           data.known_states);
}

ObservationFormat format_by_content(ObservationFile& file, bool has_symbols) {
  if (!has_symbols) return ObservationFormat::csv;
  while (file.next_line()) {
    if (trim(file.line()).empty()) continue;
    file.unread_line();
    if (trim(file.line()).starts_with('>')) return ObservationFormat::fasta;
    break;
  }
  return ObservationFormat::symbols;
}

void check_options(const ObservationOptions& options, ObservationFormat format, bool has_symbols) {
  const bool is_for_csv = !options.columns.empty() || !options.sequence_column.empty() ||
                          !options.state_column.empty() || options.header || options.empty_rows;
  if (format != ObservationFormat::csv && (is_for_csv || !has_symbols)) {
    throw Error(fmt::format("{} need --format csv, but the format is {}.",
                            is_for_csv ? "columns and rows" : "numbers", name_of(format)));
  }
  if (format != ObservationFormat::symbols && !options.state_separator.empty()) {
    throw Error(fmt::format("--state-separator needs --format symbols, but the format is {}.",
                            name_of(format)));
  }
}

}  // namespace

ObservationFile::ObservationFile(const std::filesystem::path& path,
                                 const ObservationOptions& options)
    : reader_(path, options.encoding), stop_(options.stop), text_{.file = reader_.file().name()} {}

bool ObservationFile::next_line() {
  if (std::exchange(repeats_, false)) return true;
  while (!lines_.next()) {
    throw_if_cancelled(stop_);
    text_.content.clear();
    text_.first_line = reader_.lines_read() + 1;
    if (!reader_.append_lines(text_.content)) return false;
    lines_ = Lines(text_);
  }
  return true;
}

HmmData read_observations(const std::filesystem::path& path, const Hmm& model,
                          const ObservationOptions& options) {
  const bool has_symbols = model.kind() == EmissionKind::categorical;
  ObservationFile file(path, options);
  const auto stated = options.format ? options.format : format_by_name(path);
  const ObservationFormat format = stated ? *stated : format_by_content(file, has_symbols);
  check_options(options, format, has_symbols);
  if (format == ObservationFormat::symbols) read_symbols(file, options);
  if (format == ObservationFormat::characters) read_characters(file);
  if (format == ObservationFormat::csv) read_csv(file, model, options);
  if (format == ObservationFormat::fasta) read_fasta(file);
  number_names(file, model, format, options.unknown_as_missing);
  return std::move(file.data);
}

std::optional<ObservationFormat> format_by_name(const std::filesystem::path& path) {
  const std::filesystem::path name = ascii_lower(path.filename().string());
  const std::filesystem::path extension =
      (name.extension() == ".gz" ? name.stem() : name).extension();
  if (extension == ".csv" || extension == ".tsv") return ObservationFormat::csv;
  for (const char* fasta : {".fa", ".fasta", ".fna", ".faa", ".fas"}) {
    if (extension == fasta) return ObservationFormat::fasta;
  }
  return std::nullopt;
}

std::string_view name_of(ObservationFormat format) {
  constexpr std::array names = {"symbols", "characters", "csv", "fasta"};
  return names[static_cast<std::size_t>(format)];
}

std::string_view name_of(EmptyRows rows) {
  constexpr std::array names = {"skip", "missing", "separate"};
  return names[static_cast<std::size_t>(rows)];
}

}  // namespace sepset
