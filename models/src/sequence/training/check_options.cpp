#include <fmt/core.h>

#include "sepset/graph/support/strings.hpp"
#include "sepset/learning/graph/training.hpp"
#include "structures/structure_rules.hpp"

namespace sepset {
namespace {

void check_counts(const TrainOptions& options) {
  for (const auto& [name, value] : {std::pair{"the least count", options.min_count},
                                    {"the time between checkpoints", options.checkpoint.seconds}}) {
    if (value >= 0 && value <= 1e12) continue;
    throw Error(fmt::format("{} is {}, but must be from 0 to 1e12.", name, value));
  }
  for (const auto& [label, weight] : options.class_weights) {
    if (weight >= 1e-6 && weight <= 1e6) continue;
    throw Error(fmt::format("the class weight of {} is {}, but must be from 1e-6 to 1e6.",
                            in_quotes(label), weight));
  }
}

void refuse_for_counting(const TrainOptions& options) {
  const auto refuse_if = [&](bool is_asked, std::string_view what) {
    if (!is_asked) return;
    throw Error(fmt::format("{} is fitted by counting, and so {}. crf, memm and logistic can.",
                            name_of(options.model), what));
  };
  refuse_if(options.vectors.table != nullptr, "cannot use word vectors");
  refuse_if(options.search.is_wanted(), "cannot choose l1 or l2");
  refuse_if(options.patience > 0, "cannot stop early");
  refuse_if(!options.checkpoint.path.empty(), "cannot keep a checkpoint");
  refuse_if(options.base != nullptr, "cannot continue from a model; train it on all the data");
}

void refuse_for_mistakes(const TrainOptions& options) {
  const bool is_loss = options.structure.loss == GraphLoss::perceptron;
  const auto refuse_if = [&](bool is_asked, std::string_view what) {
    if (!is_asked) return;
    throw Error(fmt::format("{} learns from mistakes, and so has {}. Use the {} auto.",
                            name_of(is_loss ? Algorithm::perceptron : options.fit.algorithm), what,
                            is_loss ? "loss" : "algorithm"));
  };
  refuse_if(options.search.is_wanted(), "no penalty to choose");
  refuse_if(!options.class_weights.empty(), "no odds for class weights to change");
  refuse_if(!options.checkpoint.path.empty(), "no optimum for a checkpoint to lead back to");
}

void check_structure(const TrainOptions& options) {
  const Structure structure = resolved(options.structure).kind;
  require_ability(structure, &Abilities::other_models, options.model != ModelKind::crf,
                  fmt::format("make a model {}, but only a crf", name_of(options.model)));
  const GraphLoss loss = options.structure.loss;
  require_ability(structure, &Abilities::other_losses, loss > GraphLoss::exact,
                  fmt::format("take the loss {}", name_of(loss)));
  require_ability(structure, &Abilities::topology, options.topology.has_value(),
                  "follow a topology");
  require_ability(structure, &Abilities::class_weights, !options.class_weights.empty(),
                  "take class weights");
  require_ability(structure, &Abilities::continuation, options.base != nullptr,
                  "continue from a model");
  if (loss == GraphLoss::max_margin && !options.class_weights.empty())
    throw Error("the loss max-margin has no odds for class weights to change. Use the loss auto.");
}

void check_base(const TrainOptions& options) {
  if (options.base == nullptr) return;
  if (options.base->kind() != options.model) {
    throw Error(fmt::format("the model to continue from is a {}, and cannot become a {}.",
                            name_of(options.base->kind()), name_of(options.model)));
  }
  if (resolved(options.structure) != options.base->structure()) {
    throw Error(fmt::format("a model that is continued keeps its structure, {}, and its settings.",
                            name_of(options.base->structure().kind)));
  }
  if (options.feature_template || options.vectors.table) {
    throw Error("a model that is continued keeps its template and vectors, and takes no others.");
  }
}

}  // namespace

bool TrainOptions::learns_from_mistakes() const {
  return !maximises_likelihood(fit.algorithm) || structure.loss == GraphLoss::perceptron;
}

void TrainOptions::check() const {
  fit.check();
  check_structure(*this);
  if (const bool in_range = smoothing >= 1e-12 && smoothing <= 1e12; !in_range && smoothing != 0)
    throw Error(fmt::format("smoothing is {}, but must be 0, or from 1e-12 to 1e12.", smoothing));
  if (topology && !is_chain(model)) {
    throw Error(fmt::format("{} has no transitions for a topology to limit; crf, memm and hmm do.",
                            name_of(model)));
  }
  vectors.check();
  check_counts(*this);
  if (is_generative(model)) {
    refuse_for_counting(*this);
  } else if (learns_from_mistakes()) {
    refuse_for_mistakes(*this);
  }
  check_base(*this);
  if (patience > 0 && dev == nullptr) throw Error("early stopping needs dev data to score.");
}

}  // namespace sepset
