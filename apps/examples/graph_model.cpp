// Trains a CRF on graphs that a program builds, and labels a node from its neighbour.

#include <iostream>

#include "sepset/models/general/graph_tagger.hpp"

int main() try {
  sepset::GraphCorpus corpus;
  for (const auto& [word, topic] : {std::pair{"pixel", "vision"}, {"audio", "speech"}}) {
    corpus.add({.nodes = {{.features = {{word}}, .label = topic}, {.label = topic}},
                .factors = {{.nodes = {0, 1}, .group = "cites"}}});
  }
  const sepset::GraphModel model = sepset::train_graph_model(corpus).model;

  sepset::GraphCorpus query;
  query.add(
      {.nodes = {{.features = {{"audio"}}}, {}}, .factors = {{.nodes = {0, 1}, .group = "cites"}}});
  std::cout << "The cited paper is on " << sepset::tag_graphs(model, query)[0].labels[1] << ".\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
