#include "sepset/graph/files/json.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "files/tables.hpp"
#include "files/text_writer.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset::json {
namespace {

// Takes \uXXXX off the front. Gives -1 if that is not there.
int take_code_unit(std::string_view& rest) {
  unsigned unit = 0;
  if (rest.size() < 6 || !rest.starts_with("\\u") ||
      std::from_chars(rest.data() + 2, rest.data() + 6, unit, 16).ptr != rest.data() + 6) {
    return -1;
  }
  rest.remove_prefix(6);
  return static_cast<int>(unit);
}

// Takes an escape off the front. Gives its code point, which is invalid if the escape is.
int take_escape(std::string_view& rest) {
  constexpr std::string_view letters = "\"\\/bfnrt";
  constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
  if (const std::size_t at = letters.find(rest.size() > 1 ? rest[1] : 'u'); at < letters.size()) {
    rest.remove_prefix(2);
    return meanings[at];
  }
  const int high = take_code_unit(rest);
  if (high >> 10 != 0xD800 >> 10) return high;
  const int low = take_code_unit(rest);
  return low >> 10 == 0xDC00 >> 10 ? 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF) : -1;
}

std::string read_string(Scanner& scanner) {
  const std::string_view lines = scanner.peek_lines();
  std::string_view rest = lines.substr(1);
  std::string string;
  while (rest.front() != '"') {
    if (rest.front() == '\n') throw scanner.error("a quotation mark is never closed.");
    if (rest.front() != '\\') {
      string += rest.front();
      rest.remove_prefix(1);
      continue;
    }
    const int code = take_escape(rest);
    if (!utf8proc_codepoint_valid(code)) {
      throw scanner.error(R"(a string has a bad escape. A backslash itself is written \\.)");
    }
    std::array<utf8proc_uint8_t, 4> bytes{};
    string.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
  }
  scanner.take(lines.size() - rest.size() + 1);
  return string;
}

double read_log_weight(Scanner& scanner) {
  if (const auto value = scanner.try_real()) return *value;
  const std::string word =
      scanner.peek() == '"' ? read_string(scanner) : std::string(scanner.word());
  if (ascii_lower(word) == "-inf" || ascii_lower(word) == "-infinity") return forbidden;
  throw scanner.error(
      fmt::format("a log-weight is a finite number or \"-inf\", not {}.", in_quotes(word)));
}

void read_nested(Scanner& scanner, bool are_logs, std::size_t depth, Array& array) {
  if (depth == max_scope) throw scanner.error("the lists are nested too deeply.");
  std::size_t length = 0;
  read_list(scanner, "a list of numbers in [ ]", [&] {
    // The way down to the first number sets the depth.
    if (array.log_weights.empty() && length == 0 && scanner.peek() == '[') array.shape.push_back(0);
    if (depth + 1 < array.shape.size()) {
      read_nested(scanner, are_logs, depth + 1, array);
    } else {
      array.log_weights.push_back(are_logs ? read_log_weight(scanner) : std::log(scanner.weight()));
    }
    ++length;
  });
  if (length == 0) throw scanner.error("a list of numbers is empty.");
  if (array.shape[depth] == 0) array.shape[depth] = length;
  if (array.shape[depth] == length) return;
  throw scanner.error(fmt::format("this list has {} items, but the one before it has {}.", length,
                                  array.shape[depth]));
}

}  // namespace

std::string_view read_name(Scanner& scanner, std::string_view what, std::string& storage) {
  if (scanner.peek() == '"') {
    const std::string_view lines = scanner.peek_lines();
    std::size_t end = 1;
    while (lines[end] != '"' && lines[end] != '\\' && lines[end] != '\n') ++end;
    if (lines[end] == '"') return scanner.take(end + 1).substr(1, end - 1);
    return storage = read_string(scanner);
  }
  const std::string_view word = scanner.peek_word();
  if (word == "true" || word == "false" || parse_real(word)) return scanner.take(word.size());
  throw scanner.expected(what, "Names go in double quotes.");
}

std::string read_name(Scanner& scanner, std::string_view what) {
  std::string storage;
  return std::string(read_name(scanner, what, storage));
}

bool has_more(Scanner& scanner, char close) {
  if (scanner.accept(close)) return false;
  scanner.expect(',', close == ']' ? "a comma or ]" : "a comma or }");
  return !scanner.accept(close);  // People leave a comma after the last item.
}

std::string read_key(Scanner& scanner) {
  std::string key = read_name(scanner, "a key");
  scanner.expect(':', "a colon after the key");
  return key;
}

unsigned Keys::bit(std::string_view key) const {
  const auto found = std::ranges::find(allowed_, key);
  return found == allowed_.end() ? 0 : 1U << (found - allowed_.begin());
}

bool Keys::met(std::string_view key) const { return (met_ & bit(key)) != 0; }

void Keys::meet(std::string_view key, const Scanner& scanner) {
  const unsigned flag = bit(key);
  if ((met_ & flag) != 0) throw scanner.error(fmt::format("the key \"{}\" is repeated.", key));
  met_ |= flag;
  if (flag != 0) return;
  std::string text = fmt::format("unknown key {}. The keys here are ", in_quotes(key));
  append_list(allowed_, ", ", text, [&](std::string_view known) { text += in_quotes(known); });
  throw scanner.error(text + ".");
}

void Array::read(Scanner& scanner, std::string_view key) {
  log_weights.clear();
  shape.assign(1, 0);
  read_nested(scanner, key == "log_weights", 0, *this);
}

void append_string(std::string_view string, std::string& text) {
  text += '"';
  for (const char c : string) {
    if (c == '"' || c == '\\') text += '\\';
    if (static_cast<unsigned char>(c) < ' ') {
      text += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      text += c;
    }
  }
  text += '"';
}

void append_table(std::span<const double> log_weights, std::size_t width, std::string& text) {
  const bool as_weights = std::ranges::all_of(
      log_weights, [](double value) { return std::log(weight_of(value)) == value; });
  const bool is_nested = width < log_weights.size();
  text += as_weights ? "\"weights\": [" : "\"log_weights\": [";
  for (std::size_t k = 0; k < log_weights.size(); ++k) {
    if (k > 0) (text += ',') += space_before(k);
    if (is_nested && k % width == 0) text += '[';
    const double value = as_weights ? weight_of(log_weights[k]) : log_weights[k];
    if (value == forbidden) {
      text += "\"-inf\"";
    } else {
      append_real(value, text);
    }
    if (is_nested && (k + 1) % width == 0) text += ']';
  }
  text += ']';
}

}  // namespace sepset::json
