#include <array>

#include "sepset/learning/graph/training.hpp"

namespace sepset {

std::string_view name_of(GraphLoss loss) {
  constexpr std::array names = {"auto",       "exact",
                                "bethe",      "trw",
                                "mean-field", "pseudo-likelihood",
                                "piecewise",  "contrastive-divergence",
                                "perceptron", "max-margin"};
  return names.at(static_cast<std::size_t>(loss));
}

}  // namespace sepset
