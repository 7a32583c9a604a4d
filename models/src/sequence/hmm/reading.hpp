#pragma once

#include "sepset/graph/support/csv.hpp"
#include "sepset/graph/support/string_table.hpp"
#include "sepset/graph/support/text_reader.hpp"
#include "sepset/models/sequence/hmm/data.hpp"

namespace sepset {

// Symbols or states, numbered as they are met.
struct MetNames {
  StringTable table;
  std::vector<std::size_t> first_lines;

  std::uint32_t number(std::string_view name, std::size_t line) {
    const std::uint32_t id = table.intern(name);
    if (id == first_lines.size()) first_lines.push_back(line);
    return id;
  }
};

// A file on its way to HmmData.
class ObservationFile {
 public:
  ObservationFile(const std::filesystem::path& path, const ObservationOptions& options);

  bool next_line();
  // The next call of next_line() gives this line again.
  void unread_line() { repeats_ = true; }
  [[nodiscard]] const Lines& lines() const { return lines_; }
  [[nodiscard]] std::string_view line() const { return lines_.line(); }
  [[nodiscard]] std::size_t line_number() const { return lines_.number(); }
  [[nodiscard]] InputError error(std::string_view cause) const { return lines_.error(cause); }
  [[nodiscard]] InputError error_at(std::size_t line, std::string_view cause) const {
    return {text_.file, line, cause};
  }

  void add_symbol(std::string_view name) {
    data.symbols.push_back(symbols.number(name, line_number()));
  }
  void add_state(std::string_view name) {
    data.known_states.push_back(states.number(name, line_number()));
  }
  [[nodiscard]] std::size_t size() const {
    return data.symbols.size() + data.values.size() / data.dimensions;
  }

  HmmData data;
  MetNames symbols;
  MetNames states;

 private:
  TextReader reader_;
  std::stop_token stop_;
  Text text_;
  Lines lines_{text_};
  bool repeats_ = false;
};

void read_csv(ObservationFile& file, const Hmm& model, const ObservationOptions& options);
void read_symbols(ObservationFile& file, const ObservationOptions& options);
void read_characters(ObservationFile& file);
void read_fasta(ObservationFile& file);

}  // namespace sepset
