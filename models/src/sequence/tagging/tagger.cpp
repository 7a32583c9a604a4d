#include "sepset/models/sequence/tagger.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "structures/structure_rules.hpp"
#include "tagging/prediction.hpp"

namespace sepset {
namespace {

Impossible no_path(const SequenceModel& model, const TagOptions& options, std::size_t length) {
  std::string message =
      fmt::format("the model allows no labels for a sequence of length {}.", length);
  if (is_generative(model.kind()) && model.label_counts().smoothing == 0)
    message += " Without smoothing, what training never saw has probability 0.";
  if (!model.allowed().allows_all()) message += " Its topology may have no path of that length.";
  if (options.well_formed_spans && model.scheme() != SpanScheme::none)
    message += " They must make well-formed spans; --unconstrained allows any.";
  return Impossible(message);
}

}  // namespace

Tagger::Tagger(const SequenceModel& model, const TagOptions& options)
    : model_(&model), options_(options) {
  const Structure structure = model.structure().kind;
  require_ability(structure, &Abilities::nbest, options.nbest > 0, "list the best paths");
  require_ability(structure, &Abilities::spans, options.spans, "give the probabilities of spans");
  if (options.spans && !SpanLabels(model.labels()).mark_spans()) {
    throw Error("the model has no spans to give: its labels are not like B-X, I-X and O.");
  }
  decoder_ = rules_of(structure).make_decoder(model, options);
}

Tagger::Tagger(Tagger&&) noexcept = default;
Tagger& Tagger::operator=(Tagger&&) noexcept = default;
Tagger::~Tagger() = default;

ChainSolver<float>& Tagger::solver() {
  if (ChainSolver<float>* const solver = decoder_->solver()) return *solver;
  throw Error(fmt::format("the structure {} is no chain, and answers no queries of one.",
                          name_of(model_->structure().kind)));
}

std::vector<Tagging> Tagger::tag(const Corpus& corpus, const Observations& observations,
                                 std::size_t first, std::size_t end) {
  std::vector<Tagging> taggings(end - first);
  try {
    decoder_->tag(corpus, observations, first, taggings);
  } catch (const Impossible&) {
    throw no_path(*model_, options_, observations.starts[end] - observations.starts[first]);
  }
  return taggings;
}

std::vector<Tagging> Tagger::tag(const Corpus& corpus) {
  const Observations observations = model_->observe(corpus);
  const std::vector<std::size_t> passages = model_->passages(corpus);
  std::vector<Tagging> taggings;
  for (std::size_t p = 0; p + 1 < passages.size(); ++p) {
    for (Tagging& tagging : tag(corpus, observations, passages[p], passages[p + 1]))
      taggings.push_back(std::move(tagging));
  }
  return taggings;
}

std::vector<std::string> Tagger::tag_words(const std::vector<std::string>& words) {
  Corpus corpus;
  corpus.add_words(words);
  const std::vector<Tagging> taggings = tag(corpus);
  std::vector<std::string> names;
  for (const Label label : taggings[0].labels) names.emplace_back(model_->labels()[label]);
  return names;
}

Prediction predict(const SequenceModel& model, const Corpus& corpus, const TagOptions& options,
                   std::size_t threads) {
  return predict_observed(model, corpus, model.observe(corpus), ThreadPool(threads),
                          {.well_formed_spans = options.well_formed_spans});
}

}  // namespace sepset
