#pragma once

#include "structures/structure_rules.hpp"

// The parts of StructureRules that serve a trained model, for both chain2 and semi-markov.
namespace sepset {

[[nodiscard]] std::unique_ptr<Decoder> make_context_decoder(const SequenceModel& model,
                                                            const TagOptions& options);
[[nodiscard]] bool fits_contexts(const SequenceModel& model);

}  // namespace sepset
