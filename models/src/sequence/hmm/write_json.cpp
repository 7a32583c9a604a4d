#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "sepset/models/sequence/hmm/model.hpp"

namespace sepset {
namespace {

// A row a line, in the shortest digits that read back exactly.
std::string nested(std::span<const double> numbers, std::span<const std::size_t> shape,
                   const std::string& indent) {
  if (shape.size() == 1) return fmt::format("[{}]", fmt::join(numbers, ", "));
  const std::size_t size = numbers.size() / shape[0];
  const std::string inner = indent + "  ";
  std::string text = "[";
  for (std::size_t at = 0; at < numbers.size(); at += size) {
    text += fmt::format("{}\n{}{}", at > 0 ? "," : "", inner,
                        nested(numbers.subspan(at, size), shape.subspan(1), inner));
  }
  return fmt::format("{}\n{}]", text, indent);
}

class ModelWriter {
 public:
  explicit ModelWriter(const Hmm& model) : model_(model), states_(model.parameters.num_states) {
    model.parameters.check();
    add("states", model.states.empty() ? nlohmann::json(states_) : nlohmann::json(model.states));
    add_array("start", model.parameters.start, {states_});
    add_array("transitions", model.parameters.transitions, {states_, states_});
    add("emissions", name_of(model.kind()));
    if (!model.columns.empty()) add("columns", model.columns);
    std::visit([&](const auto& emissions) { add_emissions(emissions); },
               model.parameters.emissions);
  }

  [[nodiscard]] std::string text() const {
    return fmt::format("{{\n{}\n}}\n", fmt::join(items_, ",\n"));
  }

 private:
  void add(std::string_view key, const nlohmann::json& value) {
    items_.push_back(fmt::format("  \"{}\": {}", key, value.dump()));
  }
  void add_array(std::string_view key, std::span<const double> numbers,
                 const std::vector<std::size_t>& shape) {
    items_.push_back(fmt::format("  \"{}\": {}", key, nested(numbers, shape, "  ")));
  }

  void add_emissions(const CategoricalEmissions& emissions) {
    std::vector<std::string> symbols = model_.symbols;
    while (symbols.size() < emissions.num_symbols)
      symbols.push_back(std::to_string(symbols.size()));
    add("symbols", symbols);
    add_array("probabilities", emissions.probabilities, {states_, emissions.num_symbols});
  }
  void add_emissions(const PoissonEmissions& emissions) {
    add_array("rates", emissions.rates, {states_, emissions.dimensions});
  }
  void add_emissions(const GaussianEmissions& emissions) {
    add("covariance", name_of(emissions.covariance));
    std::vector<std::size_t> shape = {states_};
    if (emissions.components > 1) {
      shape.push_back(emissions.components);
      add_array("weights", emissions.weights, shape);
    }
    shape.push_back(emissions.dimensions);
    add_array("means", emissions.means, shape);
    if (emissions.has_matrices()) shape.push_back(emissions.dimensions);
    add_array(emissions.has_matrices() ? "covariances" : "variances", emissions.covariances, shape);
  }

  const Hmm& model_;
  std::size_t states_;
  std::vector<std::string> items_;
};

}  // namespace

std::string to_json(const Hmm& model) { return ModelWriter(model).text(); }

}  // namespace sepset
