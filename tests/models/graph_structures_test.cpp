// Trees, skip-chains and factorial CRFs against enumeration. The truth is built from the weights as
// inspection names them, and so shares nothing with the graphs that training and tagging make.

#include <map>
#include <numeric>
#include <random>

#include "models/toy_models.hpp"
#include "sepset/learning/graph/training.hpp"
#include "sepset/models/sequence/inspection.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace sepset::test {
namespace {

constexpr double l2 = 0.3;

SequenceModel trained(const Corpus& corpus, const StructureOptions& structure) {
  TrainOptions options{.fit = {.l2 = l2, .threads = 1}, .structure = structure};
  options.feature_template = FeatureTemplate::parse("U0:%x[0,0]\nB0:%x[0,0]\nB\n");
  const TemporaryFolder folder;
  train_model(corpus, options).model.save(folder / "model");
  return SequenceModel::load(folder / "model");
}

using Pairs = std::vector<std::pair<std::size_t, std::size_t>>;

// The distribution over the labels of a whole small corpus, with any second ones after the first.
class Truth {
 public:
  Truth(const SequenceModel& model, const Corpus& corpus, Pairs skips = {})
      : model_(model), corpus_(corpus), skips_(std::move(skips)) {
    for_each_weight(model, [&](const Weight& weight) {
      weights_[{std::string(weight.group), weight.attribute.value_or(""),
                std::string(weight.previous.value_or("")), std::string(weight.label)}] =
          weight.value;
      penalty_ += l2 * weight.value * weight.value;
    });
    const std::size_t layers = model.has_second_labels() ? 2 : 1;
    paths_ = all_paths(layers * corpus.num_tokens(), model.labels().size());
    std::erase_if(paths_, [&](const Path& path) {
      return std::ranges::any_of(std::span(path).subspan(corpus.num_tokens()),
                                 [&](Label j) { return j >= model.second_labels().size(); });
    });
    for (const Path& path : paths_) probabilities_.push_back(std::exp(score(path)));
    total_ = std::accumulate(probabilities_.begin(), probabilities_.end(), 0.0);
    for (double& probability : probabilities_) probability /= total_;
  }

  [[nodiscard]] double probability(auto is_counted) const {
    double sum = 0;
    for (std::size_t k = 0; k < paths_.size(); ++k)
      sum += is_counted(paths_[k]) ? probabilities_[k] : 0;
    return sum;
  }
  [[nodiscard]] std::vector<double> marginals(std::size_t first, std::size_t end,
                                              std::size_t labels) const {
    std::vector<double> rows;
    for (std::size_t t = first; t < end; ++t) {
      for (Label j = 0; j < labels; ++j)
        rows.push_back(probability([&](const Path& path) { return path[t] == j; }));
    }
    return rows;
  }
  [[nodiscard]] double highest() const { return std::ranges::max(probabilities_); }
  [[nodiscard]] double objective() const {
    Path gold = corpus_.labels.ids;
    gold.insert(gold.end(), corpus_.second_labels.ids.begin(), corpus_.second_labels.ids.end());
    return std::log(total_) - score(gold) + penalty_;
  }

 private:
  [[nodiscard]] double weight(const Strings& key) const {
    const auto found = weights_.find(key);
    return found == weights_.end() ? 0 : found->second;
  }

  [[nodiscard]] double score(const Path& path) const {
    const std::size_t tokens = corpus_.num_tokens();
    const auto label = [&](std::size_t v) {
      return std::string((v < tokens ? model_.labels() : model_.second_labels())[path[v]]);
    };
    const auto word = [&](std::size_t v) { return std::string(corpus_.columns[0][v % tokens]); };
    const auto transition = [&](const std::string& group, std::size_t from, std::size_t to) {
      return weight({group, "", label(from), label(to)}) +
             weight({group, "B0:" + word(to), label(from), label(to)});
    };
    double sum = 0;
    for (std::size_t v = 0; v < path.size(); ++v) {
      const std::string group = v < tokens ? "" : "features of the second labels";
      sum += weight({group, "U0:" + word(v), "", label(v)});
      if (v >= tokens)
        sum += weight({"labels with the token's second label", label(v), "", label(v - tokens)});
      const std::size_t first = *std::prev(std::ranges::upper_bound(corpus_.starts, v % tokens));
      if (corpus_.heads.empty()) {
        sum += v % tokens > first ? transition(group, v - 1, v) : 0;
      } else if (corpus_.heads[v] == 0) {
        sum += weight({"labels of roots", "root", "", label(v)});
      } else {
        const std::size_t head = first + corpus_.heads[v] - 1;
        sum += transition(head < v ? "" : "transitions from a head that comes later", head, v);
      }
    }
    for (const auto& [from, to] : skips_)
      sum += weight({"links from a word to its repeat", "", label(from), label(to)});
    return sum;
  }

  const SequenceModel& model_;
  const Corpus& corpus_;
  Pairs skips_;
  std::map<Strings, double> weights_;
  double penalty_ = 0;
  double total_ = 0;
  std::vector<Path> paths_;
  std::vector<double> probabilities_;
};

Corpus corpus_of(const std::vector<std::pair<std::string, std::string>>& sequences) {
  Corpus corpus;
  for (const auto& [text, labels] : sequences) corpus.add_words(words(text), words(labels));
  return corpus;
}

std::vector<std::uint32_t> random_heads(std::size_t length, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::uint32_t> order(length);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  std::vector<std::uint32_t> heads(length, 0);
  for (std::size_t k = 1; k < length; ++k) heads[order[k]] = order[random() % k] + 1;
  return heads;
}

TEST_CASE("A tree's objective, marginals and best labels match enumeration", "[structures]") {
  const auto seed = GENERATE(range(0U, 5U));
  CAPTURE(seed);
  Corpus corpus = corpus_of({{"a b c a b", "X Y Z Y X"}});
  corpus.heads = random_heads(5, seed);
  const SequenceModel model = trained(corpus, {.kind = Structure::tree});
  CHECK_THAT(model.training().objective, WithinAbs(Truth(model, corpus).objective(), 1e-4));

  corpus.heads = random_heads(5, seed + 100);
  const Truth truth(model, corpus);
  const Tagging found = Tagger(model, {.marginals = true}).tag(corpus).at(0);
  CHECK(max_abs_difference(found.marginals, truth.marginals(0, 5, 3)) < 1e-5);
  CHECK_THAT(truth.probability([&](const Path& path) { return path == found.labels; }),
             WithinRel(truth.highest(), 1e-5));
}

TEST_CASE("Heads that form no tree are refused, in training and in tagging", "[structures]") {
  Corpus corpus = corpus_of({{"a b", "X Y"}, {"a b c", "X Y X"}});
  CHECK_THROWS_WITH(trained(corpus, {.kind = Structure::tree}), Says("needs a head"));
  corpus.heads = {0, 1, 0, 0, 2};
  const SequenceModel model = trained(corpus, {.kind = Structure::tree});
  corpus.heads = {0, 1, 2, 3, 2};
  CHECK_THROWS_WITH(trained(corpus, {.kind = Structure::tree}),
                    Says("sequence 1 is no tree: the heads form a cycle, 2 -> 3 -> 2."));
  corpus.heads = {0, 3, 0, 1, 1};
  CHECK_THROWS_WITH(predict(model, corpus), Says("sequence 0 is no tree: the head of word 2 is 3"));
}

TEST_CASE("A skip-chain's exact objective matches enumeration", "[structures]") {
  // `Of` is no name, as `of` shows, and nor is a single letter.
  const Corpus corpus =
      corpus_of({{"Al Éva Of", "X Y Y"}, {"Éva Al I", "Y X X"}, {"of Of I Al", "Y X X Y"}});
  const auto [settings, skips] = GENERATE(table<StructureOptions, Pairs>({
      {{.max_links = 1}, {{1, 3}, {0, 4}, {4, 9}}},
      {{.max_links = 2}, {{1, 3}, {0, 4}, {4, 9}, {0, 9}}},
      {{.document_length = 2, .max_links = 2}, {{1, 3}, {0, 4}}},
  }));
  StructureOptions structure = settings;
  structure.kind = Structure::skip_chain;
  structure.loss = GraphLoss::exact;
  const SequenceModel model = trained(corpus, structure);
  CHECK_THAT(model.training().objective, WithinAbs(Truth(model, corpus, skips).objective(), 1e-4));
}

TEST_CASE("A skip-chain without cycles is tagged exactly", "[structures]") {
  const SequenceModel model =
      trained(corpus_of({{"Al a Bo", "B-X I-X O"}, {"Bo Al b", "O B-X O"}, {"a Al", "O B-X"}}),
              {.kind = Structure::skip_chain});
  const Corpus corpus = corpus_of({{"Cy a", ""}, {"b", ""}, {"Cy Bo", ""}, {"Bo a", ""}});
  const Truth truth(model, corpus, {{0, 3}, {4, 5}});
  const auto found = Tagger(model, {false, true, true, 9}).tag(corpus);
  const SpanLabels span_labels(model.labels());
  std::size_t spans = 0;
  for (std::size_t s = 0; s < corpus.num_sequences(); ++s) {
    const std::size_t first = corpus.starts[s];
    const std::size_t end = corpus.starts[s + 1];
    const auto own = [&](const Path& all) { return Path(all.data() + first, all.data() + end); };
    CHECK(max_abs_difference(found[s].marginals, truth.marginals(first, end, 3)) < 1e-5);
    for (const ScoredPath& path : found[s].best_paths) {
      const auto is_it = [&](const Path& all) { return own(all) == path.labels; };
      CHECK_THAT(path.probability, WithinAbs(truth.probability(is_it), 1e-5));
    }
    for (const ScoredSpan& span : found[s].spans) {
      const auto has_it = [&](const Path& all) {
        return std::ranges::count(span_labels.spans(own(all)), Span{span.begin, span.end, 0}) > 0;
      };
      CHECK_THAT(span.confidence, WithinAbs(truth.probability(has_it), 1e-5));
      ++spans;
    }
  }
  CHECK(spans > 0);
}

TEST_CASE("A factorial CRF matches enumeration", "[structures]") {
  Corpus corpus = corpus_of({{"a b a", "X Y Z"}, {"b", "X"}});
  corpus.second_labels = column_of("p q q p");
  const SequenceModel model =
      trained(corpus, {.kind = Structure::factorial, .loss = GraphLoss::exact});
  const Truth truth(model, corpus);
  CHECK_THAT(model.training().objective, WithinAbs(truth.objective(), 1e-4));

  const auto found = Tagger(model, {.marginals = true}).tag(corpus);
  CHECK(max_abs_difference(found[0].marginals, truth.marginals(0, 3, 3)) < 0.01);
  CHECK(max_abs_difference(found[0].second_marginals, truth.marginals(4, 7, 2)) < 0.01);
  // One token makes no cycle.
  CHECK(max_abs_difference(found[1].marginals, truth.marginals(3, 4, 3)) < 1e-5);
  CHECK(max_abs_difference(found[1].second_marginals, truth.marginals(7, 8, 2)) < 1e-5);
}

TEST_CASE("Documents end at marks, and when they are full", "[structures]") {
  Corpus corpus;
  for (int s = 0; s < 9; ++s) corpus.add_words({"a"});
  corpus.document_marks = {0, 1, 1, 8, 9};
  CHECK(corpus.documents(3) == std::vector<std::size_t>{0, 1, 4, 7, 8, 9});
}

}  // namespace
}  // namespace sepset::test
