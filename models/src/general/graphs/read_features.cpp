#include "graphs/read_features.hpp"

namespace sepset {

bool accept_null(Scanner& scanner) {
  if (scanner.peek() != 'n' || scanner.peek_word() != "null") return false;
  scanner.word();
  return true;
}

void FeatureReader::read() {
  path_.clear();
  if (accept_null(scanner_)) return;
  if (scanner_.peek() != '[' && scanner_.peek() != '{')
    throw scanner_.expected("features, as a list in [ ] or an object in { }");
  read_value(0);
}

void FeatureReader::add_string() {
  const std::string_view text = json::read_name(scanner_, "a feature", storage_);
  if (path_.empty()) return features_.add(text, 1);
  const std::size_t length = path_.size();
  features_.add((path_ += '=') += text, 1);
  path_.resize(length);
}

void FeatureReader::read_value(std::size_t depth) {
  constexpr std::size_t max_depth = 8;
  if (depth > max_depth) throw scanner_.error("the features are nested too deeply.");
  const char first = scanner_.peek();
  if (first == '"') return add_string();
  if (first == '[') return read_list(depth);
  if (first == '{') return read_object(depth);
  if (const std::optional<double> value = scanner_.try_real()) {
    if (*value != 0) features_.add(path_, *value);
    return;
  }
  const std::string_view word = scanner_.peek_word();
  if (word != "true" && word != "false" && word != "null")
    throw scanner_.expected("a feature: a string in double quotes, a finite number, true or false");
  if (word == "true") features_.add(path_, 1);
  scanner_.word();
}

// A string is known by its text, and anything else by its place.
void FeatureReader::read_list(std::size_t depth) {
  const std::size_t length = path_.size();
  std::size_t index = 0;
  json::read_list(scanner_, "a list", [&] {
    if (scanner_.peek() == '"') {
      add_string();
    } else if (depth == 0 && scanner_.peek() == '[') {
      throw scanner_.error(R"(features with values are written {"a": 0.5}, not as nested lists.)");
    } else {
      (path_ += length > 0 ? "." : "") += std::to_string(index);
      read_value(depth + 1);
      path_.resize(length);
    }
    ++index;
  });
}

void FeatureReader::read_object(std::size_t depth) {
  const std::size_t length = path_.size();
  scanner_.expect('{', "an object");
  for (bool more = !scanner_.accept('}'); more; more = json::has_more(scanner_, '}')) {
    if (length > 0) path_ += '.';
    path_ += json::read_name(scanner_, "a feature's name", storage_);
    scanner_.expect(':', "a colon after the feature's name");
    read_value(depth + 1);
    path_.resize(length);
  }
}

}  // namespace sepset
