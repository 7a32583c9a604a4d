// Trains a CRF on the labelled file named by the argument, and parses one address with it.

#include <iostream>

#include "sepset/models/sequence/tagger.hpp"
#include "sepset/models/sequence/training.hpp"

int main(int argc, char** argv) {
  using namespace sepset;
  if (argc != 2) {
    std::cerr << "usage: address_parser apps/examples/addresses/train.txt\n";
    return 2;
  }

  const SequenceModel model = train_model(read_corpus(argv[1])).model;

  const std::vector<std::string> words = {"12", "High", "Street", ",", "Leeds"};
  const std::vector<std::string> labels = Tagger(model).tag_words(words);
  for (std::size_t t = 0; t < words.size(); ++t) std::cout << words[t] << '\t' << labels[t] << '\n';
}
