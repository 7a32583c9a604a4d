// The formats that have symbols along their lines.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "hmm/reading.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

// A file in another layout would be read as many sequences of one symbol.
void refuse_other_layouts(const ObservationFile& file) {
  const std::size_t sequences = file.data.starts.size() - 1;
  if (sequences == 0 || file.size() > sequences) return;
  throw file.error_at(
      0,
      "every line has one word. If each is a sequence, put blanks between its symbols or use "
      "--format characters; if each is a position, use --format csv. --format symbols reads the "
      "file as it is.");
}

bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

}  // namespace

void read_symbols(ObservationFile& file, const ObservationOptions& options) {
  const std::string& separator = options.state_separator;
  Fields words;
  while (file.next_line()) {
    split_on_blanks(file.line(), words);
    if (words.empty()) continue;
    for (const std::string_view word : words) {
      const std::size_t at = separator.empty() ? std::string_view::npos : word.rfind(separator);
      const bool has_state = at != std::string_view::npos && at > 0;
      file.add_symbol(has_state ? word.substr(0, at) : word);
      if (!separator.empty()) file.add_state(has_state ? word.substr(at + separator.size()) : "");
    }
    file.data.starts.push_back(file.size());
  }
  if (!options.format) refuse_other_layouts(file);
}

void read_characters(ObservationFile& file) {
  while (file.next_line()) {
    const std::string_view line = file.line();
    for (std::size_t at = 0, end = 0; at < line.size(); at = end) {
      for (++end; end < line.size() && is_continuation(line[end]);) ++end;
      if (!is_blank(line[at])) file.add_symbol(line.substr(at, end - at));
    }
    if (file.size() > file.data.starts.back()) file.data.starts.push_back(file.size());
  }
}

void read_fasta(ObservationFile& file) {
  HmmData& data = file.data;
  std::array<Symbol, 256> symbol_of{};
  symbol_of.fill(missing_symbol);
  const auto meet = [&](char c) {
    const char letter = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    if ((letter < 'A' || letter > 'Z') && std::string_view("-.*?").find(c) == std::string::npos) {
      throw file.error(fmt::format("a FASTA sequence holds only letters and - . * ?, unlike {}.",
                                   in_quotes(file.line())));
    }
    return file.symbols.number({&letter, 1}, file.line_number());
  };
  while (file.next_line()) {
    const std::string_view line = trim(file.line());
    if (line.empty() || line[0] == ';') continue;
    if (line[0] == '>') {
      const std::string_view title = trim(line.substr(1));
      data.names.emplace_back(title.substr(0, title.find_first_of(" \t")));
      data.starts.push_back(file.size());
      continue;
    }
    if (data.names.empty()) throw file.error("a FASTA file begins with a line such as >name.");
    for (const char c : line) {
      if (is_blank(c)) continue;
      Symbol& symbol = symbol_of[static_cast<unsigned char>(c)];
      if (symbol == missing_symbol) symbol = meet(c);
      data.symbols.push_back(symbol);
    }
    data.starts.back() = file.size();
  }
}

}  // namespace sepset
