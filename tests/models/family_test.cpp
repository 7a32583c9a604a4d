// How the five models relate to their definitions and to each other.

#include <map>
#include <numeric>

#include "sepset/graph/support/random.hpp"
#include "sepset/models/sequence/inspection.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "toy_models.hpp"

namespace sepset::test {
namespace {

constexpr std::size_t num_labels = 3;
constexpr std::size_t num_words = 4;

// Words 0 to 3 and labels 0 to 2, numbered as they are named.
Corpus random_corpus(std::size_t sequences, std::uint64_t seed) {
  Random random(seed);
  Corpus corpus;
  for (std::size_t j = 0; j < num_labels; ++j) corpus.labels.values.intern(std::to_string(j));
  for (std::size_t s = 0; s < sequences; ++s) {
    Strings tokens;
    Strings labels;
    for (std::size_t left = 1 + random.below(5), label = random.below(2); left > 0; --left) {
      labels.push_back(std::to_string(label));
      tokens.push_back(std::to_string(label + random.below(2)));
      label = (label + random.below(2)) % num_labels;
    }
    corpus.add_words(tokens, labels);
  }
  return corpus;
}

SequenceModel trained(ModelKind kind, const std::string& rules, TrainOptions options = {}) {
  options.model = kind;
  if (!rules.empty()) options.feature_template = FeatureTemplate::parse(rules);
  options.fit.tolerance = 1e-10;
  return train_model(random_corpus(40, 1), options).model;
}

std::vector<std::vector<double>> posteriors(const SequenceModel& model) {
  std::vector<std::vector<double>> all;
  for (const Tagging& tagging : Tagger(model, {.marginals = true}).tag(random_corpus(20, 2)))
    all.push_back(tagging.marginals);
  return all;
}

// Every path is listed, in order, with the probability that `weight_of` is proportional to.
void check_paths(const SequenceModel& model, const Strings& sentence, auto weight_of) {
  Corpus corpus;
  corpus.add_words(sentence);
  const Tagging tagging = Tagger(model, {.marginals = true, .nbest = 1000}).tag(corpus).at(0);
  double total = 0;
  std::size_t possible = 0;
  std::vector<double> marginals(sentence.size() * num_labels);
  for (const Path& path : all_paths(sentence.size(), num_labels)) {
    total += weight_of(path);
    possible += weight_of(path) > 0 ? 1 : 0;
    for (std::size_t t = 0; t < path.size(); ++t)
      marginals[t * num_labels + path[t]] += weight_of(path);
  }
  for (double& marginal : marginals) marginal /= total;
  CHECK(max_abs_difference(tagging.marginals, marginals) < 1e-5);
  REQUIRE(tagging.best_paths.size() == possible);
  CHECK(tagging.best_paths[0].labels == tagging.labels);
  for (const ScoredPath& path : tagging.best_paths)
    CHECK_THAT(path.probability, WithinAbs(weight_of(path.labels) / total, 1e-5));
}

// The textbook's estimates. The last row of transitions is for the start.
struct CountedHmm {
  std::vector<std::vector<double>> transitions;
  std::vector<std::vector<double>> emissions;

  CountedHmm(const Corpus& corpus, double smoothing)
      : transitions(num_labels + 1, std::vector(num_labels, smoothing)),
        emissions(num_labels, std::vector(num_words, smoothing)) {
    for (std::size_t t = 0; t < corpus.num_tokens(); ++t) {
      const bool is_first = std::ranges::binary_search(corpus.starts, t);
      ++transitions[is_first ? num_labels : corpus.labels.ids[t - 1]][corpus.labels.ids[t]];
      ++emissions[corpus.labels.ids[t]][std::stoul(std::string(corpus.columns[0][t]))];
    }
    for (auto* table : {&transitions, &emissions}) {
      for (auto& row : *table) {
        const double total = std::reduce(row.begin(), row.end());
        for (double& count : row) count /= total;
      }
    }
  }

  [[nodiscard]] double joint(const Strings& sentence, std::span<const Label> path) const {
    double probability = 1;
    for (std::size_t t = 0; t < path.size(); ++t) {
      probability *= transitions[t == 0 ? num_labels : path[t - 1]][path[t]] *
                     emissions[path[t]][std::stoul(sentence[t])];
    }
    return probability;
  }
};

TEST_CASE("The HMM is the textbook's, by maximum likelihood and with a prior", "[models]") {
  const auto [rules, smoothing] = GENERATE(table<std::string, double>(
      {{"U:%x[0,0]\nB\n", 0}, {"U:%x[0,0]\nB\n", 0.7}, {"", 0}}));  // Built-in: no backing off.
  CAPTURE(rules, smoothing);
  const Corpus corpus = random_corpus(40, 1);
  const CountedHmm truth(corpus, smoothing);
  const SequenceModel model = trained(ModelKind::hmm, rules, {.smoothing = smoothing});
  const Strings sentence = words("1 1 2 2 3");
  check_paths(model, sentence, [&](const Path& path) { return truth.joint(sentence, path); });

  double loss = 0;
  for (std::size_t s = 0; s < corpus.num_sequences(); ++s) {
    Strings tokens;
    for (std::size_t t = corpus.starts[s]; t < corpus.starts[s + 1]; ++t)
      tokens.emplace_back(corpus.columns[0][t]);
    loss -= std::log(truth.joint(tokens, {&corpus.labels.ids[corpus.starts[s]], tokens.size()}));
  }
  CHECK_THAT(model.training().objective, WithinRel(loss, 1e-5));
}

TEST_CASE("An HMM rewritten as a CRF gives the same posteriors", "[models]") {
  const CountedHmm truth(random_corpus(40, 1), 0.7);
  SequenceModel::Parts parts{
      .labels = random_corpus(0, 0).labels.values,
      .layout = random_corpus(1, 0).layout,
      .featurizer = Featurizer(FeatureTemplate::parse("U:%x[0,0]\nUfirst:%x[-1,0|prefix:1]\nB\n")),
      .weights = {num_labels, num_words + 1, 0, {0}}};
  const auto add_row = [&](auto probability_of) {
    for (std::uint16_t j = 0; j < num_labels; ++j) {
      parts.weights.labels.push_back(j);
      parts.weights.values.push_back(static_cast<float>(std::log(probability_of(j))));
    }
    parts.weights.starts.push_back(static_cast<std::uint32_t>(parts.weights.values.size()));
  };
  for (Label i = 0; i < num_labels; ++i) add_row([&](Label j) { return truth.transitions[i][j]; });
  for (std::size_t word = 0; word < num_words; ++word) {
    parts.featurizer.states.families[0].bodies.intern(std::to_string(word));
    add_row([&](Label j) { return truth.emissions[j][word]; });
  }
  parts.featurizer.states.families[1].bodies.intern("_B-1");
  add_row([&](Label j) { return truth.transitions[num_labels][j]; });

  const SequenceModel hmm = trained(ModelKind::hmm, "U:%x[0,0]\nB\n", {.smoothing = 0.7});
  CHECK(max_abs_difference(posteriors(SequenceModel(parts)), posteriors(hmm)) < 1e-5);
}

TEST_CASE("A CRF or a MEMM without transitions is logistic regression", "[models]") {
  const std::string rules = "U0:%x[0,0]\nU1:%x[-1,0]\n";
  const SequenceModel logistic = trained(ModelKind::logistic, rules + "B\nB0:%x[0,0]\n");
  const SequenceModel chain = trained(GENERATE(ModelKind::crf, ModelKind::memm), rules);
  CHECK_THAT(chain.training().objective, WithinRel(logistic.training().objective, 1e-8));
  CHECK(max_abs_difference(posteriors(chain), posteriors(logistic)) < 1e-4);
  CHECK(max_abs_difference(posteriors(trained(chain.kind(), rules + "B\n")), posteriors(logistic)) >
        0.1);
}

TEST_CASE("An HMM without transitions is naive Bayes", "[models]") {
  const SequenceModel bayes = trained(ModelKind::naive_bayes, "U:%x[0,0]\nB\n", {.smoothing = 2});
  const SequenceModel hmm = trained(ModelKind::hmm, "U:%x[0,0]\n", {.smoothing = 2});
  CHECK(max_abs_difference(posteriors(hmm), posteriors(bayes)) < 1e-6);

  const Corpus corpus = random_corpus(40, 1);
  const CountedHmm truth(corpus, 2);
  const auto joint = [&](Label j, std::size_t word) {
    return static_cast<double>(2 + std::ranges::count(corpus.labels.ids, j)) *
           truth.emissions[j][word];
  };
  check_paths(bayes, words("0 2"), [&](const Path& y) { return joint(y[0], 0) * joint(y[1], 2); });
}

TEST_CASE("A MEMM multiplies a softmax over the allowed successors at each token", "[models]") {
  const std::string rules = GENERATE("U:%x[0,0]\nB\n", "U:%x[0,0]\nB\nB:%x[0,0]\n");
  TrainOptions options;
  if (GENERATE(false, true)) options.topology = Topology::seen_in(random_corpus(40, 1));
  const SequenceModel model = trained(ModelKind::memm, rules, options);
  CHECK(model.allowed().allows_all() == !options.topology);
  std::map<std::string, double> weights;
  for_each_weight(model, [&](const Weight& w) {
    weights[w.attribute.value_or("")
                .append(" ")
                .append(w.previous.value_or(""))
                .append(" ")
                .append(w.label)] = w.value;
  });
  const Strings sentence = words("1 3 2 0");
  const auto odds = [&](std::size_t t, Label from, Label to) {
    const std::string label = " " + std::to_string(to);
    const std::string pair = " " + std::to_string(from) + label;
    const double score = weights["U:" + sentence[t] + " " + label] + weights[pair] +
                         weights["B:" + sentence[t] + pair];
    return model.allowed().allows(from, to) ? std::exp(score) : 0;
  };
  check_paths(model, sentence, [&](const Path& path) {
    double probability = 1;
    for (std::size_t t = 0; t < path.size(); ++t) {
      const Label from = t == 0 ? AllowedTransitions::boundary : path[t - 1];
      probability *=
          odds(t, from, path[t]) / (odds(t, from, 0) + odds(t, from, 1) + odds(t, from, 2));
    }
    return probability;
  });
}

TEST_CASE("Well-formed spans keep their odds under every model", "[models]") {
  const auto kind = static_cast<ModelKind>(GENERATE(range(0, 5)));
  CAPTURE(name_of(kind));
  Corpus corpus;
  corpus.add_words(words("a b c a d b e"), words("B I O B B I I"));
  const SequenceModel model = train_model(corpus, {.model = kind, .smoothing = 3}).model;
  Corpus input;
  input.add_words(words("b e c b"));
  std::map<Path, double> free;
  const auto unconstrained = Tagger(model, {.well_formed_spans = false, .nbest = 81}).tag(input);
  for (const auto& path : unconstrained[0].best_paths) free[path.labels] = path.probability;
  check_paths(model, words("b e c b"), [&](const Path& path) {
    const bool stray = path[0] == 1 || !std::ranges::search(path, Path{2, 1}).empty();
    return stray ? 0 : free.at(path);
  });
}

// Lafferty, McCallum and Pereira (2001), section 2, with three "rib" to each "rob".
TEST_CASE("Label bias: given two branches, a MEMM ignores the middle letter", "[models]") {
  Corpus corpus;
  for (int k = 0; k < 40; ++k)
    corpus.add_words(words(k % 4 == 0 ? "r o b" : "r i b"), words(k % 4 == 0 ? "4 5 3" : "1 2 3"));
  const auto chance_of_lower_branch = [&](ModelKind kind, const std::string& letters) {
    const TrainOptions options{
        kind, FeatureTemplate::parse("U:%x[0,0]\nB\n"),
        Topology::parse("<s> -> 1 4\n1 -> 2\n2 -> 3\n4 -> 5\n5 -> 3\n3 -> </s>")};
    const SequenceModel model = train_model(corpus, options).model;
    Corpus input;
    input.add_words(words(letters));
    return Tagger(model, {.marginals = true}).tag(input).at(0).marginals[model.labels().find("4")];
  };
  CHECK_THAT(chance_of_lower_branch(ModelKind::memm, "r o b"), WithinAbs(0.25, 0.01));
  CHECK_THAT(chance_of_lower_branch(ModelKind::memm, "r i b"),
             WithinAbs(chance_of_lower_branch(ModelKind::memm, "r o b"), 1e-6));
  for (const ModelKind kind : {ModelKind::crf, ModelKind::hmm}) {
    CHECK(chance_of_lower_branch(kind, "r o b") > 0.9);
    CHECK(chance_of_lower_branch(kind, "r i b") < 0.1);
  }
}

TEST_CASE("The HMM tags unknown words by their endings and shapes", "[models]") {
  Corpus corpus;
  for (const char* word : {"walking", "singing", "reading"}) corpus.add_words({word}, {"verb"});
  for (const char* word : {"Anna", "Browning", "Émile"}) corpus.add_words({word}, {"name"});
  for (const char* word : {"12", "300"}) corpus.add_words({word}, {"number"});
  for (int k = 0; k < 100; ++k) corpus.add_words({"thing"}, {"noun"});  // Common, but one word.
  const SequenceModel model = train_model(corpus, {.model = ModelKind::hmm}).model;
  CHECK(Tagger(model).tag_words(words("thing jumping Zoë 4567 anna")) ==
        words("noun verb name number name"));
}

TEST_CASE("Every model keeps declared labels, counts importance, and survives its file",
          "[models]") {
  const auto kind = static_cast<ModelKind>(GENERATE(range(0, 5)));
  CAPTURE(name_of(kind));
  TrainOptions options{.model = kind, .fit = {.tolerance = 1e-10}, .smoothing = 1};
  Corpus weighted = random_corpus(30, 1);
  weighted.labels.values.intern("absent");
  Corpus repeated = weighted;
  repeated.append(weighted);
  weighted.importance.assign(weighted.num_sequences(), 2);
  if (is_chain(kind)) options.topology = Topology::parse("0 -> 0 1\n1 -> 1 2\n2 -> 2 0 absent");

  const TemporaryFolder folder;
  const SequenceModel model = train_model(weighted, options).model;
  model.save(folder / "model");
  const SequenceModel loaded = SequenceModel::load(folder / "model");
  CHECK(loaded.kind() == kind);
  CHECK(loaded.labels()[3] == "absent");
  CHECK(posteriors(loaded) == posteriors(model));
  CHECK(max_abs_difference(posteriors(train_model(repeated, options).model), posteriors(model)) <
        1e-3);
}

TEST_CASE("An explanation adds up to the odds of a label against its rival", "[models]") {
  const auto kind = static_cast<ModelKind>(GENERATE(range(0, 5)));
  CAPTURE(name_of(kind));
  const SequenceModel model = trained(kind, kind == ModelKind::hmm ? "" : "U:%x[0,0]\nB\n");
  Corpus input;
  input.add_words(words("1 1 2"));
  const Tagging tagging = Tagger(model, {.nbest = 27}).tag(input).at(0);
  const std::vector<Explanation> explanations = explain(model, input, 0);
  for (std::size_t t = 0; t < explanations.size(); ++t) {
    Path other = tagging.labels;
    other[t] = model.labels().find(explanations[t].rival);
    const auto rival = std::ranges::find(tagging.best_paths, other, &ScoredPath::labels);
    double margin = 0;
    for (const auto& reason : explanations[t].reasons)
      margin += reason.for_label - reason.for_rival;
    CHECK_THAT(margin, WithinAbs(tagging.best_paths[0].log_score - rival->log_score, 1e-4));
  }
}

}  // namespace
}  // namespace sepset::test
