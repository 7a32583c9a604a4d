#include "support/catch.hpp"
#include "support/files.hpp"
#include "toy_models.hpp"

namespace sepset::test {
namespace {

Corpus with_one_rare_label() {
  Corpus corpus;
  for (const char* label : {"C", "B", "A", "unused"}) corpus.labels.values.intern(label);
  for (int k = 0; k < 9; ++k) corpus.add_words(words("a b a"), words("A B A"));
  corpus.add_words(words("c b"), words("C B"));
  return corpus;
}

TEST_CASE("Labels keep their numbers when a fold or new data lack one", "[models]") {
  const ModelKind kind = GENERATE(ModelKind::crf, ModelKind::memm, ModelKind::logistic);
  const TrainResult first = train_model(
      with_one_rare_label(), {.model = kind,
                              .feature_template = FeatureTemplate::parse("U:%x[0,0]\nB\n"),
                              .fit = {.threads = 1},
                              .search = {.l2 = true, .folds = 2}});
  CHECK(first.trials.size() > 2);
  Corpus more;
  more.add_words(words("d d a"), words("D D A"));
  const SequenceModel second = train_model(more, {.model = kind, .base = &first.model}).model;
  Strings labels;
  for (Label j = 0; j < second.labels().size(); ++j) labels.emplace_back(second.labels()[j]);
  CHECK(labels == words("C B A unused D"));
}

TEST_CASE("Cross-validation can be cancelled, and goes on from its checkpoint", "[models]") {
  const TemporaryFolder folder;
  TrainOptions options{.fit = {.threads = 1}, .search = {.l1 = true, .l2 = true}};
  const TrainResult unbroken = train_model(with_one_rare_label(), options);

  std::stop_source source;
  options.checkpoint = {folder / "state", 0};
  options.fit.stop = source.get_token();
  options.search.on_fold = [&](std::size_t done, std::size_t /*total*/) {
    if (done == 7) source.request_stop();
  };
  CHECK_THROWS_AS(train_model(with_one_rare_label(), options), Cancelled);

  // With the stop still requested, only the folds that need no work can be passed.
  source = {};
  options.fit.stop = source.get_token();
  std::size_t passed = 0;
  options.search.on_fold = [&](std::size_t done, std::size_t /*total*/) {
    passed = done;
    source.request_stop();
  };
  CHECK_THROWS_AS(train_model(with_one_rare_label(), options), Cancelled);
  CHECK(passed == 7);

  options.fit.stop = {};
  const TrainResult resumed = train_model(with_one_rare_label(), options);
  CHECK(std::ranges::equal(resumed.trials, unbroken.trials, {}, &PenaltyTrial::score,
                           &PenaltyTrial::score));
  CHECK(resumed.summary.objective == unbroken.summary.objective);
}

}  // namespace
}  // namespace sepset::test
