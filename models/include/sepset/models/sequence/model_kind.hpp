#pragma once

#include <string_view>

namespace sepset {

enum class ModelKind {
  crf,          // A chain, normalised per sequence (Lafferty, McCallum and Pereira, 2001).
  memm,         // A chain, normalised per token given the label before (McCallum and others, 2000).
  hmm,          // A chain that also generates its input.
  logistic,     // No edges, normalised per token.
  naive_bayes,  // No edges; each label generates its token's attributes.
};

[[nodiscard]] std::string_view name_of(ModelKind kind);

// Whether a label depends on the one before it.
[[nodiscard]] constexpr bool is_chain(ModelKind kind) {
  return kind != ModelKind::logistic && kind != ModelKind::naive_bayes;
}

// Whether it is fitted by counting, and not by an optimiser.
[[nodiscard]] constexpr bool is_generative(ModelKind kind) {
  return kind == ModelKind::hmm || kind == ModelKind::naive_bayes;
}

}  // namespace sepset
