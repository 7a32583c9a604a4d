// A climb from the default, in steps of about three, for as long as the held-out score rises.

#include <cmath>

#include "comparison/trial.hpp"
#include "sepset/models/sequence/folds.hpp"
#include "sepset/models/sequence/tagger.hpp"

namespace sepset {
namespace {

constexpr std::size_t folds = 5;
constexpr std::size_t enough_tokens = 10'000;  // Held out. A large corpus needs only one fold.
constexpr int lowest_step = -8;
constexpr int highest_step = 4;
constexpr double rough_tolerance = 1e-2;  // Held-out scores settle long before the objective.
constexpr double least_gain = 3e-4;       // Less is noise, and a weak penalty is slow to fit.

// ..., 0.1, 0.3, 1, 3, 10, ...
double value_at(int step) {
  const int exponent = static_cast<int>(std::floor(step / 2.0));
  const double digit = step % 2 == 0 ? 1 : 3;
  return exponent < 0 ? digit / std::pow(10, -exponent) : digit * std::pow(10, exponent);
}

class HeldOut {
 public:
  explicit HeldOut(const Corpus& corpus) {
    const std::size_t sequences = corpus.num_sequences();
    for (std::size_t fold = 0, tokens = 0;
         fold < std::min(folds, sequences) && tokens < enough_tokens; ++fold) {
      const auto is_held_out = [&](std::size_t s) { return fold_of(s, sequences, folds) == fold; };
      rests_.push_back(part_of(corpus, std::not_fn(is_held_out)));
      tokens += parts_.emplace_back(part_of(corpus, is_held_out)).num_tokens();
    }
  }

  // The F1 of the spans if there are any, and otherwise the accuracy.
  [[nodiscard]] double score(const TrainOptions& options) const {
    Tally total;
    for (std::size_t k = 0; k < parts_.size(); ++k) {
      const SequenceModel model = train_on(rests_[k], options).model;
      const Evaluation scores =
          evaluate(parts_[k].labels, predict(model, parts_[k], {}, 1).labels, parts_[k].starts);
      const Tally& tally = scores.spans ? scores.spans->total : scores.tokens;
      total = {"", total.gold + tally.gold, total.predicted + tally.predicted,
               total.correct + tally.correct};
    }
    return total.f1();
  }

 private:
  std::vector<Corpus> rests_;
  std::vector<Corpus> parts_;
};

}  // namespace

Regulariser regulariser_of(TrainOptions& options) {
  if (is_generative(options.model)) return {"smoothing", &options.smoothing};
  if (!options.learns_from_mistakes()) return {"l2", &options.fit.l2};
  if (options.fit.algorithm > Algorithm::perceptron)
    return {"aggressiveness", &options.fit.aggressiveness};
  return {"", nullptr};
}

void tune(const Corpus& training, TrainOptions& options) {
  double* const chosen = regulariser_of(options).value;
  if (chosen == nullptr || training.num_sequences() < 2) return;
  const HeldOut held_out(training);
  const auto score_at = [&](int step) {
    *chosen = value_at(step);
    TrainOptions rough = options;
    rough.fit.tolerance = std::max(options.fit.tolerance, rough_tolerance);
    return held_out.score(rough);
  };
  const int start = static_cast<int>(
      std::clamp<double>(std::round(2 * std::log10(*chosen)), lowest_step, highest_step));
  int best = start;
  double best_score = score_at(start);
  for (const int direction : {1, -1}) {
    for (int step = start + direction; step >= lowest_step && step <= highest_step;
         step += direction) {
      const double score = score_at(step);
      if (score < best_score + least_gain) break;
      best = step;
      best_score = score;
    }
    if (best != start) break;
  }
  *chosen = value_at(best);
}

}  // namespace sepset
