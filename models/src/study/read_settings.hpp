#pragma once

#include "sepset/models/sequence/corpus_reader.hpp"
#include "sepset/models/study/record.hpp"

namespace sepset {

// Those that were given.
[[nodiscard]] inline Record settings_of(const ReadOptions& read) {
  Record settings;
  if (read.format) settings.set("format", name_of(*read.format));
  for (const auto& [key, value] : {std::pair{"encoding", read.encoding},
                                   {"label_column", read.label_column},
                                   {"second_label_column", read.second_label_column}}) {
    if (!value.empty()) settings.set(key, value);
  }
  return settings;
}

}  // namespace sepset
