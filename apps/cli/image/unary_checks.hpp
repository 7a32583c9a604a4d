#pragma once

#include "image/segment.hpp"

// What `--unary` files must be for a CRF to make sense of them.
namespace sepset::cli {

// The value that stands for no label, if the map holds it. Throws if the map is a soft mask.
[[nodiscard]] std::optional<State> unknown_in(const LabelMap& rough, std::optional<State> given,
                                              const std::string& name);

// Throws if the scores allow just one label at every pixel.
void require_doubt(const ScoreMaps& scores, const std::string& name);

// Throws if an option was given that only the other kind of file reads.
void check_unary_options(const Segment& segment, bool is_rough, const std::string& name);

}  // namespace sepset::cli
