#include "features/text_function.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/core.h>
#include <pcre2.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <vector>

#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

using CodePoint = utf8proc_int32_t;

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

// A character as a reader sees it: a letter with its accents, or a whole emoji (Unicode's UAX 29).
struct Character {
  std::string_view text;
  CodePoint base;
};

// Calls visit(bytes, code point) along the text.
void for_each_code_point(std::string_view text, auto visit) {
  while (!text.empty()) {
    CodePoint code = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                         static_cast<utf8proc_ssize_t>(text.size()), &code);
    if (length < 0) throw Error("a token is not valid UTF-8.");
    visit(text.substr(0, static_cast<std::size_t>(length)), code);
    text.remove_prefix(static_cast<std::size_t>(length));
  }
}

std::vector<Character> characters_of(std::string_view text) {
  std::vector<Character> characters;
  CodePoint previous = 0;
  utf8proc_int32_t state = 0;
  for_each_code_point(text, [&](std::string_view bytes, CodePoint code) {
    if (characters.empty() || utf8proc_grapheme_break_stateful(previous, code, &state)) {
      characters.push_back({bytes, code});
    } else {
      characters.back().text = {characters.back().text.data(), bytes.data() + bytes.size()};
    }
    previous = code;
  });
  return characters;
}

bool has_case(CodePoint code) {
  const auto category = utf8proc_category(code);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT;
}

// Unicode's NFC, so that an accent reads the same whether it came with its letter or after it.
std::string composed(std::string_view text) {
  utf8proc_uint8_t* bytes = nullptr;
  const auto length = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                   std::ssize(text), &bytes, UTF8PROC_COMPOSE);
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
  if (length < 0) throw Error("a token is not valid UTF-8.");
  return {bytes, bytes + length};
}

void lower(std::string_view text, std::string& out) {
  if (is_ascii(text)) {
    out += ascii_lower(text);
    return;
  }
  constexpr CodePoint capital_sigma = 0x3A3;
  constexpr CodePoint final_sigma = 0x3C2;
  const std::string normal = composed(text);
  const auto characters = characters_of(normal);
  for (std::size_t k = 0; k < characters.size(); ++k) {
    const bool ends_word = k > 0 && has_case(characters[k - 1].base) &&
                           (k + 1 == characters.size() || !has_case(characters[k + 1].base));
    for_each_code_point(characters[k].text, [&](std::string_view /*bytes*/, CodePoint code) {
      std::array<utf8proc_uint8_t, 4> bytes{};
      code = code == capital_sigma && ends_word ? final_sigma : utf8proc_tolower(code);
      out.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
    });
  }
}

std::string_view prefix(std::string_view text, std::size_t count) {
  if (is_ascii(text)) return text.substr(0, count);
  const auto characters = characters_of(text);
  return count >= characters.size() ? text
                                    : std::string_view(text.data(), characters[count].text.data());
}

std::string_view suffix(std::string_view text, std::size_t count) {
  if (is_ascii(text)) return text.substr(text.size() - std::min(count, text.size()));
  const auto characters = characters_of(text);
  if (count >= characters.size()) return text;
  return {characters[characters.size() - count].text.data(), text.data() + text.size()};
}

std::string_view shape_of(const Character& character) {
  switch (utf8proc_category(character.base)) {
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LT:
      return "X";
    case UTF8PROC_CATEGORY_LL:
      return "x";
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_LO:
      return "c";
    case UTF8PROC_CATEGORY_ND:
    case UTF8PROC_CATEGORY_NL:
    case UTF8PROC_CATEGORY_NO:
      return "d";
    default:
      return character.text;
  }
}

void shape(std::string_view text, std::size_t longest_run, std::string& out) {
  std::string_view previous;
  std::size_t run = 0;
  const auto add = [&](const Character& character) {
    const std::string_view symbol = shape_of(character);
    run = symbol == previous ? run + 1 : 1;
    if (run <= longest_run) out += symbol;
    previous = symbol;
  };
  if (is_ascii(text)) {
    for (const char& c : text) add({{&c, 1}, c});
  } else {
    std::ranges::for_each(characters_of(text), add);
  }
}

std::string pcre2_message(int status) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(status, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

class Pattern {
 public:
  explicit Pattern(std::string_view source) : source_(source) {
    int status = 0;
    PCRE2_SIZE offset = 0;
    code_.reset(
        pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source_.c_str()), source_.size(),
                      PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C, &status, &offset, nullptr),
        pcre2_code_free);
    if (!code_)
      throw Error(fmt::format("the pattern \"{}\" is wrong: {}.", source_, pcre2_message(status)));
  }

  [[nodiscard]] std::optional<std::string_view> first_match(std::string_view text) const {
    const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
        pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    if (text.empty()) text = "";  // PCRE2 refuses a null pointer.
    const int status = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()),
                                   text.size(), 0, 0, match.get(), nullptr);
    if (status == PCRE2_ERROR_NOMATCH) return std::nullopt;
    if (status < 0) {
      throw Error(fmt::format("the pattern \"{}\" failed on {}: {}.", source_, in_quotes(text),
                              pcre2_message(status)));
    }
    const PCRE2_SIZE* const ends = pcre2_get_ovector_pointer(match.get());
    return text.substr(ends[0], ends[1] - ends[0]);
  }

 private:
  std::string source_;
  std::shared_ptr<pcre2_code> code_;
};

std::size_t count_in(std::string_view name, std::optional<std::string_view> argument) {
  const auto count = parse_integer(argument.value_or(""));
  if (count && *count > 0) return static_cast<std::size_t>(*count);
  throw Error(fmt::format("{0} needs a number above 0, as in {0}:3.", name));
}

}  // namespace

bool is_capitalised_word(std::string_view text) {
  if (is_ascii(text)) return text.size() > 1 && text[0] >= 'A' && text[0] <= 'Z';
  const std::vector<Character> characters = characters_of(text);
  const auto category = utf8proc_category(characters[0].base);
  return characters.size() > 1 &&
         (category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LT);
}

std::string normal_form(std::string_view text) {
  return is_ascii(text) ? std::string(text) : composed(text);
}

TextFunction make_text_function(std::string_view name, std::optional<std::string_view> argument) {
  using Text = std::string_view;
  if (name == "lower" && !argument) return lower;
  if (name == "prefix") {
    return [n = count_in(name, argument)](Text text, std::string& out) { out += prefix(text, n); };
  }
  if (name == "suffix") {
    return [n = count_in(name, argument)](Text text, std::string& out) { out += suffix(text, n); };
  }
  if (name == "shape") {
    const std::size_t longest_run = argument ? count_in(name, argument) : SIZE_MAX;
    return [=](Text text, std::string& out) { shape(text, longest_run, out); };
  }
  if (name == "match" && argument) {
    return [pattern = Pattern(*argument)](Text text, std::string& out) {
      out += pattern.first_match(text).value_or("");
    };
  }
  if (name == "test" && argument) {
    return [pattern = Pattern(*argument)](Text text, std::string& out) {
      out += pattern.first_match(text) ? "true" : "false";
    };
  }
  throw Error(fmt::format(
      R"(cannot use {} here. The functions are lower, prefix:N, suffix:N, shape, shape:N, match:"PATTERN" and test:"PATTERN".)",
      in_quotes(name)));
}

}  // namespace sepset
