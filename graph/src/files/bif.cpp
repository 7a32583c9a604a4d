#include "files/bif.hpp"

#include <algorithm>

#include "sepset/graph/support/strings.hpp"

namespace sepset::bif {

bool accept_keyword(Scanner& scanner, std::string_view keyword) {
  if (ascii_lower(scanner.peek_word()) != keyword) return false;
  scanner.word();
  return true;
}

std::string_view read_name(Scanner& scanner, std::string_view what) {
  if (scanner.peek() != '"') {
    if (scanner.peek_word().empty()) throw scanner.expected(what);
    return scanner.word();
  }
  const std::string_view lines = scanner.peek_lines();
  const std::size_t close = lines.find_first_of("\"\n", 1);
  if (lines[close] != '"') throw scanner.error("a quotation mark is never closed.");
  return scanner.take(close + 1).substr(1, close - 1);
}

void read_states(Scanner& scanner, char close, std::size_t wanted,
                 std::vector<std::string>& names) {
  // The name of a state may hold more characters than other words may.
  static constexpr Syntax state_syntax{.delimiters = Delimiters(",;(){}\""),
                                       .slash_comments = true};
  scanner.use(state_syntax);
  names.clear();
  std::size_t whole = 0;  // How many names a comma has ended.
  const auto join_words = [&] {
    for (std::size_t k = whole + 1; k < names.size(); ++k) (names[whole] += ' ') += names[k];
    whole = std::min(whole + 1, names.size());
    names.resize(whole);
  };
  while (!scanner.accept(close)) {
    names.emplace_back(read_name(scanner, close == ')' ? "a state or )" : "a state or }"));
    if (scanner.accept(',')) join_words();
  }
  if (whole > 0 || wanted == 1) join_words();
  scanner.use(syntax);
}

bool skip_property(Scanner& scanner) {
  if (!accept_keyword(scanner, "property")) return false;
  static constexpr Syntax free_text{.delimiters = Delimiters(";\"")};
  scanner.use(free_text);
  const std::size_t line = scanner.line();
  for (bool quoted = false; quoted || !scanner.accept(';');) {
    if (scanner.at_end()) throw scanner.error_at(line, "this property never ends. Close it with ;");
    if (scanner.accept('"')) {
      quoted = !quoted;
    } else if (scanner.word().empty()) {
      scanner.take(1);
    }
  }
  scanner.use(syntax);
  return true;
}

}  // namespace sepset::bif
