#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "sepset/models/sequence/training.hpp"

namespace sepset::test {

using Strings = std::vector<std::string>;

inline Strings words(const std::string& text) {
  std::istringstream stream(text);
  Strings found;
  for (std::string word; stream >> word;) found.push_back(word);
  return found;
}

inline Column column_of(const std::string& text) {
  Column column;
  for (const std::string& word : words(text)) column.push_back(word);
  return column;
}

// Every path of that length.
inline std::vector<Path> all_paths(std::size_t length, std::size_t labels) {
  if (length == 0) return {Path()};
  std::vector<Path> paths;
  for (const Path& start : all_paths(length - 1, labels)) {
    for (Label j = 0; j < labels; ++j) paths.emplace_back(start).push_back(j);
  }
  return paths;
}

inline SequenceModel trained_on(Corpus corpus, const std::string& rules) {
  return train_model(std::move(corpus), {.feature_template = FeatureTemplate::parse(rules),
                                         .fit = {.l2 = 0.5, .threads = 1}})
      .model;
}

// Has all three kinds of weight. There is a label for each of seven words.
inline SequenceModel toy_model(const std::string& labels = "B-X I-X O B-Y B-Y I-Y I-Y") {
  Corpus corpus;
  corpus.add_words(words("a b c a d b e"), words(labels));
  return trained_on(corpus, "U0:%x[0,0]\nU1:%x[-1,0]\nB0:%x[0,0]\nB\n");
}

}  // namespace sepset::test
