#include "graph_study/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "sepset/graph/files/json.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

Choice read_choice(Scanner& scanner, const std::string& key) {
  const std::string text = json::read_name(scanner, fmt::format("a value for \"{}\"", key));
  return {key, std::string(trim(text)), scanner.line()};
}

Choices read_range(Scanner& scanner, const std::string& key) {
  constexpr double most_values = 100'000;
  static constexpr std::array<std::string_view, 4> names = {"from", "to", "step", "times"};
  const std::size_t line = scanner.line();
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds) throw scanner.error_at(line, fmt::format("\"{}\": a range {}.", key, rule));
  };
  json::Keys keys(names);
  std::map<std::string, double> range = {{"step", 1}};
  json::read_object(scanner, "a range", [&](const std::string& written) {
    const std::string name = plain_key(written);
    keys.meet(name, scanner);
    const std::optional<double> value = parse_real(read_choice(scanner, key).text);
    require(value.has_value(), fmt::format("needs a number for \"{}\"", name));
    range[name] = value.value_or(0);
  });
  require(keys.met("from") && keys.met("to"), R"(needs "from" and "to")");
  const double from = range["from"];
  const double to = range["to"];
  const bool multiplies = keys.met("times");
  const double step = range[multiplies ? "times" : "step"];
  require(!multiplies || !keys.met("step"), R"(takes "step" or "times", not both)");
  require(from <= to, R"(needs "from" to be at most "to")");
  require(step > 0 || multiplies, R"(needs a "step" above 0)");
  require(!multiplies || (step > 1 && from > 0), R"(needs "times" above 1 and "from" above 0)");

  // The margin and the 15 digits undo rounding: 0.1 + 2 * 0.1 is not quite 0.3.
  const double steps =
      1e-9 + (multiplies ? std::log(to / from) / std::log(step) : (to - from) / step);
  require(steps < most_values, fmt::format("has at most {} values", most_values));
  Choices choices;
  for (int k = 0; k <= steps; ++k) {
    const double value = multiplies ? from * std::pow(step, k) : from + k * step;
    choices.push_back({key, fmt::format("{:.15g}", value), line});
  }
  return choices;
}

Sweep read_sweep(Scanner& scanner, std::span<const std::string_view> names) {
  const bool is_object = scanner.peek() == '{';
  Sweep sweep{.line = scanner.line()};
  if (!is_object) {
    sweep.keys.push_back({read_choice(scanner, std::string(names[0]))});
    return sweep;
  }
  json::Keys keys(names);
  json::read_object(scanner, "an object", [&](const std::string& written) {
    const std::string key = plain_key(written);
    keys.meet(key, scanner);
    sweep.keys.push_back(read_choices(scanner, key));
  });
  // The order of the runs then does not depend on that of the keys.
  std::ranges::sort(sweep.keys, {}, [&](const Choices& choices) {
    return std::ranges::find(names, choices[0].key);
  });
  return sweep;
}

}  // namespace

const Choices* Sweep::find(std::string_view key) const {
  const auto found =
      std::ranges::find_if(keys, [&](const Choices& choices) { return choices[0].key == key; });
  return found == keys.end() ? nullptr : &*found;
}

double Sweep::size() const {
  double product = 1;
  for (const Choices& choices : keys) product *= static_cast<double>(choices.size());
  return product;
}

Choices Sweep::combination(std::size_t index) const {
  Choices chosen(keys.size());
  for (std::size_t k = keys.size(); k-- > 0; index /= keys[k].size())
    chosen[k] = keys[k][index % keys[k].size()];
  return chosen;
}

std::string plain_key(std::string_view key) {
  std::string plain = ascii_lower(key);
  std::ranges::replace(plain, '-', '_');
  return plain;
}

Choices read_choices(Scanner& scanner, const std::string& key) {
  if (scanner.peek() == '{') return read_range(scanner, key);
  if (scanner.peek() != '[') return {read_choice(scanner, key)};
  Choices choices;
  json::read_list(scanner, "a list", [&] { choices.push_back(read_choice(scanner, key)); });
  if (choices.empty()) throw scanner.error(fmt::format("\"{}\": the list is empty.", key));
  return choices;
}

std::vector<Sweep> read_sweeps(Scanner& scanner, std::span<const std::string_view> keys) {
  if (scanner.peek() != '[') return {read_sweep(scanner, keys)};
  std::vector<Sweep> sweeps;
  json::read_list(scanner, "a list", [&] { sweeps.push_back(read_sweep(scanner, keys)); });
  return sweeps;
}

double real_of(const std::string& text) {
  const std::optional<double> value = parse_real(text);
  if (value && *value >= 0) return *value;
  throw Error(fmt::format("{} is not a number of 0 or more.", in_quotes(text)));
}

std::size_t count_of(const std::string& text, std::size_t lowest) {
  // Read as a real number, so that 1e4 and 4.0 pass. Those are exact up to 2^53.
  const double value = parse_real(text).value_or(-1);
  if (value >= static_cast<double>(lowest) && value < 0x1p53 && value == std::floor(value))
    return static_cast<std::size_t>(value);
  throw Error(fmt::format("{} is not a whole number from {} to 2^53.", in_quotes(text), lowest));
}

}  // namespace sepset
