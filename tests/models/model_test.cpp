#include <malloc.h>

#include <thread>

#include "sepset/models/sequence/inspection.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "toy_models.hpp"

namespace sepset::test {
namespace {

std::string bytes_of(const SequenceModel& model) {
  const TemporaryFolder folder;
  model.save(folder / "model");
  return read_file(folder / "model");
}

std::vector<double> marginals_of(const SequenceModel& model) {
  Corpus corpus;
  corpus.add_words(words("a b new d b e"));
  return Tagger(model, {.marginals = true}).tag(corpus)[0].marginals;
}

TEST_CASE("A model comes back from its file bit for bit", "[models]") {
  const TemporaryFolder folder;
  std::filesystem::create_directory(folder / "modèles");
  const auto path = folder / "modèles/名 1.bin";
  const SequenceModel model = toy_model();
  model.save(path);
  const SequenceModel loaded = SequenceModel::load(path);
  CHECK(loaded.scheme() == SpanScheme::iob2);
  CHECK(max_abs_difference(loaded.weights().values, model.weights().values) == 0);
  CHECK(marginals_of(loaded) == marginals_of(model));
  CHECK(bytes_of(loaded) == read_file(path));
  CHECK(bytes_of(toy_model()) == read_file(path));
}

TEST_CASE("A tagger's solver answers further queries on the sequence", "[models]") {
  const SequenceModel model = toy_model();
  Corpus corpus;
  corpus.add_words(words("a b new d"));
  Tagger tagger(model, {.nbest = 2});
  const ScoredPath second = tagger.tag(corpus)[0].best_paths.at(1);
  CHECK_THAT(tagger.solver().span_probability(0, second.labels),
             WithinAbs(second.probability, 1e-5));
}

TEST_CASE("A model that is cut, lengthened or has a flipped bit is refused", "[models]") {
  TemporaryFolder folder;
  Corpus corpus;
  corpus.add_words(words("a b"), words("X Y"));
  const std::string whole = bytes_of(trained_on(corpus, "U:%x[0,0]\nB\n"));
  const auto check_refused = [&](const std::string& bytes) {
    const auto path = folder.write("damaged", bytes);
    REQUIRE_THROWS_WITH(SequenceModel::load(path), Says("damaged: "));
    std::filesystem::remove(path);  // Overwriting would wait for the disk.
  };
  check_refused(whole + "x");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    CAPTURE(at);
    check_refused(whole.substr(0, at));
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = whole;
      flipped[at] = static_cast<char>(flipped[at] ^ (1 << bit));
      check_refused(flipped);
    }
  }
}

TEST_CASE("Names with tabs and newlines are kept whole", "[models]") {
  const TemporaryFolder folder;
  const std::string name("a\tb\nc\0:d", 8);
  Corpus corpus;
  corpus.add(std::vector<Token>{{.attributes = {{name}}}, {.edge_attributes = {{name, -2}}}},
             Strings{"X\n", "Y"});
  train_model(corpus).model.save(folder / "model");
  const SequenceModel model = SequenceModel::load(folder / "model");
  const StrongestWeights strongest = strongest_weights(model, 1);
  CHECK(strongest.states.at(0).attribute == name);
  CHECK(strongest.states.at(0).label == "X\n");
  CHECK(strongest.edges.at(0).attribute == name);
  CHECK(strongest.edges.at(0).value < 0);
}

TEST_CASE("Loading a model again and again leaves nothing behind", "[models]") {
  const TemporaryFolder folder;
  toy_model().save(folder / "model");
  const std::size_t before = mallinfo2().uordblks;
  for (int round = 0; round < 1000; ++round)
    static_cast<void>(SequenceModel::load(folder / "model"));
  CHECK(mallinfo2().uordblks < before + 30000);
  CHECK(folder.names() == Strings{"model"});
}

TEST_CASE("Threads can share a model", "[models]") {
  const SequenceModel model = toy_model();
  std::vector<std::vector<double>> answers(8);
  {
    std::vector<std::jthread> threads;
    threads.reserve(answers.size());
    for (auto& answer : answers) {
      threads.emplace_back([&] {
        for (int round = 0; round < 200; ++round) answer = marginals_of(model);
      });
    }
  }
  CHECK(answers == std::vector(8, marginals_of(model)));
}

TEST_CASE("Declared labels keep their numbers, also if the data lack one", "[models]") {
  Corpus corpus;
  for (const auto* label : {"C", "Z", "A"}) corpus.labels.values.intern(label);
  corpus.add_words(words("x y"), words("A C"));
  corpus.add_words({}, {});
  const SequenceModel model = trained_on(corpus, "U:%x[0,0]\nB\n");
  CHECK(model.labels()[1] == "Z");
  const auto taggings = Tagger(model).tag(corpus);
  CHECK(taggings.at(0).labels == Path{2, 0});
  CHECK(taggings.at(1).labels.empty());
}

TEST_CASE("A sequence with too few labels is refused, not cut", "[models]") {
  Corpus corpus;
  corpus.add_words(words("x"), words("A"));
  CHECK_THROWS_WITH(corpus.add_words(words("x y z"), words("A B")),
                    Says("sequence 1 has 3 tokens and 2 labels"));
  CHECK(corpus.num_tokens() == 1);
  CHECK_THROWS_WITH(train_model({}), Says("no labelled tokens"));
}

}  // namespace
}  // namespace sepset::test
