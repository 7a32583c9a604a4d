#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sepset/graph/support/error.hpp"
#include "sepset/models/sequence/hmm/data.hpp"

namespace sepset {

EmissionKind Hmm::kind() const {
  if (const auto* gaussian = std::get_if<GaussianEmissions>(&parameters.emissions))
    return gaussian->components > 1 ? EmissionKind::mixture : EmissionKind::gaussian;
  return std::holds_alternative<PoissonEmissions>(parameters.emissions) ? EmissionKind::poisson
                                                                        : EmissionKind::categorical;
}

void Hmm::name_states() {
  for (std::size_t number = 1; states.size() < parameters.num_states; ++number) {
    std::string name = fmt::format("s{}", number);
    if (std::ranges::find(states, name) == states.end()) states.push_back(std::move(name));
  }
}

Emissions emissions_of(EmissionKind kind) {
  if (kind == EmissionKind::categorical) return CategoricalEmissions{};
  if (kind == EmissionKind::poisson) return PoissonEmissions{};
  return GaussianEmissions{.components = kind == EmissionKind::mixture ? 2U : 1U};
}

Hmm shaped_for(Hmm model, const HmmData& data) {
  HmmParameters& parameters = model.parameters;
  if (model.states.empty()) model.states = data.state_names;
  if (model.symbols.empty()) model.symbols = data.alphabet;
  if (!data.columns.empty()) model.columns = data.columns;
  if (parameters.num_states == 0) parameters.num_states = model.states.size();
  if (model.states.size() > parameters.num_states) {
    throw Error(fmt::format("{} states are named, but the model has {}.", model.states.size(),
                            parameters.num_states));
  }
  if (auto* categorical = std::get_if<CategoricalEmissions>(&parameters.emissions)) {
    categorical->num_symbols = model.symbols.size();
  } else if (auto* poisson = std::get_if<PoissonEmissions>(&parameters.emissions)) {
    poisson->dimensions = data.dimensions;
  } else {
    std::get<GaussianEmissions>(parameters.emissions).dimensions = data.dimensions;
  }
  parameters.check_given();
  model.name_states();
  return model;
}

std::string_view name_of(EmissionKind kind) {
  constexpr std::array names = {"categorical", "gaussian", "mixture", "poisson"};
  return names[static_cast<std::size_t>(kind)];
}

}  // namespace sepset
