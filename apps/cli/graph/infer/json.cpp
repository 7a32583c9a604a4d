#include <fmt/compile.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "graph/infer/command.hpp"

namespace sepset::cli {
namespace {

// Writes straight into the text: a tree of a million marginals would cost more than finding them.
class ObjectWriter {
 public:
  void add(std::string_view key, const auto& value) {
    add_key(key);
    put(value);
  }
  void add(std::string_view key, const std::optional<double>& value) {
    if (value) add(key, *value);
  }
  // A list of item(0), ..., item(count - 1).
  void add_list(std::string_view key, std::size_t count, auto item) {
    add_key(key);
    put_list(count, item);
  }
  [[nodiscard]] std::string finish() && { return std::move(text_) + "}"; }

 private:
  void add_key(std::string_view key) {
    text_ += text_.empty() ? "{" : ", ";
    put(key);
    text_ += ": ";
  }

  template <class Value>
  void put(const Value& value) {
    if constexpr (std::is_convertible_v<Value, std::string_view>) {
      text_ += nlohmann::json(value).dump();
    } else if constexpr (std::ranges::range<Value>) {
      put_list(value.size(), [&](std::size_t k) -> decltype(auto) { return value[k]; });
    } else if (std::isfinite(static_cast<double>(value))) {
      std::array<char, 32> digits{};
      text_.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
    } else {
      // JSON has no infinity, but parsers read these as one.
      text_ += static_cast<double>(value) < 0 ? "-1e999" : "1e999";
    }
  }

  void put_list(std::size_t count, auto item) {
    text_ += '[';
    for (std::size_t k = 0; k < count; ++k) {
      if (k > 0) text_ += ", ";
      put(item(k));
    }
    text_ += ']';
  }

  std::string text_;
};

}  // namespace

std::string as_json(const Answer& answer) {
  const InferResult& result = answer.result;
  const NamedGraph& named = answer.named;
  const std::vector<Variable>& shown = answer.shown;
  ObjectWriter json;
  json.add("method", name_of(result.method));
  json.add("quality", name_of(result.guarantee));
  json.add("converged", result.converged);
  json.add("log_z", result.log_partition);
  json.add("log_z_error", result.log_partition_error);
  json.add("log_score", result.log_score);
  json.add("upper_bound", result.upper_bound);
  for (const auto& [name, value] : result.details) json.add(name, value);
  json.add("seconds", answer.seconds);
  json.add("notes", result.notes);

  const auto add_by_variable = [&](std::string_view key, auto of) {
    json.add_list(key, shown.size(), [&](std::size_t k) -> decltype(auto) { return of(shown[k]); });
  };
  add_by_variable("variables", [&](Variable v) { return named.name(v); });
  if (!named.state_names.empty()) {
    add_by_variable("states", [&](Variable v) { return std::span(named.state_names[v]); });
  }
  if (answer.task == Task::marginals) {
    add_by_variable("marginals", [&](Variable v) { return result.variables[v]; });
  }
  if (!result.standard_errors.empty()) {
    add_by_variable("standard_errors", [&](Variable v) { return result.standard_errors[v]; });
  }
  if (!answer.joint.empty()) json.add("joint", answer.joint);
  if (!result.factors.empty()) {
    json.add_list("factors", result.factors.size(),
                  [&](std::size_t f) { return result.factors[f]; });
  }
  if (result.log_score) {
    json.add_list("assignment", shown.size(), [&](std::size_t k) { return answer.state(k); });
  }
  if (answer.task == Task::sample) {
    json.add_list("samples", result.samples.size(), [&](std::size_t i) {
      Assignment states(shown.size());
      for (std::size_t k = 0; k < shown.size(); ++k) states[k] = result.samples[i][shown[k]];
      return states;
    });
  }
  return std::move(json).finish();
}

}  // namespace sepset::cli
