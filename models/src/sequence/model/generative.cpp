#include "sepset/models/sequence/generative.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "sepset/learning/dirichlet.hpp"

namespace sepset {
namespace {

// The strength of a back-off prior, for each unit of smoothing. Chosen on held-out parts of speech.
constexpr double backoff_strength = 10;

using Row = Eigen::Map<Eigen::ArrayXf>;
using ConstRow = Eigen::Map<const Eigen::ArrayXf>;

// Over the labels that may follow `from`; all 0 if there are none.
std::vector<double> distribution(std::span<const double> counts, double smoothing,
                                 const AllowedTransitions& allowed = {}, Label from = 0) {
  std::vector<double> probabilities(counts.size());
  for (Label j = 0; j < counts.size(); ++j) probabilities[j] = allowed.allows(from, j) ? 1 : 0;
  const double choices = std::max(std::reduce(probabilities.begin(), probabilities.end()), 1.0);
  for (double& probability : probabilities) probability /= choices;
  estimate_distributions(counts, counts.size(), smoothing, probabilities);
  return probabilities;
}

std::vector<float> logs_of(const std::vector<double>& probabilities) {
  std::vector<float> logs(probabilities.size());
  std::ranges::transform(probabilities, logs.begin(),
                         [](double p) { return static_cast<float>(std::log(p)); });
  return logs;
}

void append(ChainWeights& weights, std::size_t label, double value) {
  weights.labels.push_back(static_cast<std::uint16_t>(label));
  weights.values.push_back(static_cast<float>(value));
}

void end_row(ChainWeights& weights) {
  weights.starts.push_back(static_cast<std::uint32_t>(weights.values.size()));
}

// Sum_y count(y) log_probability(y, its place in the row), in which 0 log 0 is 0.
double weighted_sum(const ChainWeights& counts, std::size_t row, auto log_probability) {
  double sum = 0;
  for (std::size_t k = counts.starts[row]; k < counts.starts[row + 1]; ++k) {
    if (counts.values[k] > 0)
      sum += double{counts.values[k]} * log_probability(counts.labels[k], k - counts.starts[row]);
  }
  return sum;
}

}  // namespace

std::vector<bool> backoff_attributes(const AttributeDictionary& dictionary) {
  std::vector<bool> is_backoff(dictionary.size());
  std::size_t first = 0;
  for (const auto& family : dictionary.families) {
    for (std::size_t k = 0; k < family.prefixes.size(); ++k) {
      if (!family.prefixes[k].starts_with(GenerativeModel::backoff_prefix)) continue;
      for (std::size_t a = k; a < family.size(); a += family.prefixes.size())
        is_backoff[first + a] = true;
    }
    first += family.size();
  }
  return is_backoff;
}

GenerativeModel::GenerativeModel(const ChainWeights& counts, const LabelCounts& labels,
                                 const AttributeDictionary& attributes, bool has_transitions,
                                 const AllowedTransitions& allowed)
    : smoothing_(labels.smoothing),
      has_transitions_(has_transitions),
      weights_{counts.num_labels, counts.num_state_attributes, 0, {0}} {
  const auto is_negative = [](double count) { return count < 0; };
  if (labels.all.size() != counts.num_labels || labels.first.size() != counts.num_labels ||
      counts.num_edge_attributes > 0 || std::ranges::any_of(labels.all, is_negative) ||
      std::ranges::any_of(labels.first, is_negative) ||
      std::ranges::any_of(counts.values, is_negative)) {
    throw Error("the counts are negative, or do not fit the labels.");
  }
  const std::vector<double> prior = distribution(labels.all, smoothing_);
  inverse_prior_.reserve(labels.all.size());
  for (const double p : prior) inverse_prior_.push_back(p > 0 ? 1 / p : 0);
  log_prior_ = logs_of(prior);
  log_first_ =
      logs_of(distribution(labels.first, smoothing_, allowed, AllowedTransitions::boundary));
  weights_.labels.reserve(counts.labels.size());
  weights_.values.reserve(counts.labels.size());
  estimate_transitions(counts, allowed);
  estimate_emissions(counts, backoff_attributes(attributes));
}

void GenerativeModel::estimate_transitions(const ChainWeights& counts,
                                           const AllowedTransitions& topology) {
  const std::size_t labels = counts.num_labels;
  if (!has_transitions_) {
    weights_.starts.assign(labels + 1, 0);
    allowed_ = topology;
    return;
  }
  std::vector<bool> is_possible;
  for (Label from = 0; from < labels; ++from) {
    std::vector<double> row(labels);
    for (std::size_t k = counts.starts[from]; k < counts.starts[from + 1]; ++k)
      row[counts.labels[k]] = counts.values[k];
    row = distribution(row, smoothing_, topology, from);
    for (Label to = 0; to < labels; ++to) {
      is_possible.push_back(row[to] > 0);
      if (row[to] > 0) append(weights_, to, std::log(row[to]));
    }
    end_row(weights_);
  }
  allowed_ = {labels, [&](Label from, Label to) {
                const bool is_pair = std::max(from, to) != AllowedTransitions::boundary;
                return is_pair ? is_possible[from * labels + to] : topology.allows(from, to);
              }};
}

// Rows stay as sparse as the counts, since the weight of a pair never seen is 0. Without smoothing
// that pair is impossible, which forbid_unseen() sees to, and 1 stands in for its count.
void GenerativeModel::estimate_emissions(const ChainWeights& counts,
                                         const std::vector<bool>& is_backoff) {
  const double unseen = smoothing_ > 0 ? smoothing_ : 1;
  std::vector<double> emitted(counts.num_labels);
  totals_.assign(counts.num_state_attributes, 0);
  roles_.assign(counts.num_state_attributes, Role::unknown);
  for (std::size_t a = 0; a < totals_.size(); ++a) {
    const std::size_t row = counts.state_row(a);
    for (std::size_t k = counts.starts[row]; k < counts.starts[row + 1]; ++k) {
      const float count = counts.values[k];
      totals_[a] += count;
      if (is_backoff[a]) continue;
      emitted[counts.labels[k]] += count;
      append(weights_, counts.labels[k], count > 0 ? std::log((count + smoothing_) / unseen) : 0);
    }
    if (totals_[a] > 0) roles_[a] = is_backoff[a] ? Role::backoff : Role::independent;
    end_row(weights_);
  }
  const auto attributes = static_cast<double>(std::ranges::count(roles_, Role::independent));
  for (double& total : emitted) {
    total += smoothing_ * attributes;
    total = total > 0 ? unseen / total : 1;
  }
  log_unseen_ = logs_of(emitted);
}

// The recursion unrolls into a sum of rows of counts, from the word itself back to p(y).
void GenerativeModel::add_word(const ChainWeights& counts, const Attributes& attributes,
                               std::size_t token, float* scores, double* scratch) const {
  const auto labels = static_cast<Eigen::Index>(counts.num_labels);
  const double strength = backoff_strength * smoothing_;
  Eigen::Map<Eigen::ArrayXd> sums(scratch, labels);
  sums = 0;
  double rest = 1;  // The share that is left for vaguer descriptions.
  for (std::size_t at = attributes.starts[token + 1]; at-- > attributes.starts[token];) {
    const std::size_t a = attributes.ids[at];
    if (roles_[a] != Role::backoff) continue;
    const double share = rest / (totals_[a] + strength);
    const std::size_t row = counts.state_row(a);
    for (std::size_t k = counts.starts[row], end = counts.starts[row + 1]; k < end; ++k)
      scratch[counts.labels[k]] += share * counts.values[k];
    rest = share * strength;
  }
  const auto ratios = sums * Eigen::Map<const Eigen::ArrayXd>(inverse_prior_.data(), labels) + rest;
  if (rest > 1e-30) {  // Floats are several times faster, where they hold every ratio.
    Row(scores, labels) += ratios.cast<float>().eval().log();
  } else {
    Row(scores, labels) += ratios.log().cast<float>();
  }
}

void GenerativeModel::complete_scores(const ChainWeights& counts, const Attributes& attributes,
                                      std::size_t token, bool is_first, float* scores,
                                      double* scratch) const {
  float draws = 0;
  bool has_word = false;
  attributes.for_each(token, [&](std::size_t a, float value) {
    const bool is_drawn = roles_[a] == Role::independent;
    has_word |= roles_[a] == Role::backoff;
    draws += is_drawn ? value : 0;
    if (smoothing_ == 0 && is_drawn && value != 0)
      forbid_unseen(counts, counts.state_row(a), scores);
  });
  if (has_word) add_word(counts, attributes, token, scores, scratch);

  const auto labels = static_cast<Eigen::Index>(counts.num_labels);
  Row(scores, labels) += draws * ConstRow(log_unseen_.data(), labels);
  if (!has_transitions_ || is_first)
    Row(scores, labels) += ConstRow((has_transitions_ ? log_first_ : log_prior_).data(), labels);
}

double GenerativeModel::log_likelihood(const ChainWeights& counts, const LabelCounts& labels,
                                       const Attributes& attributes,
                                       std::span<const Word> words) const {
  double sum = 0;
  for (Label i = 0; i < counts.num_labels; ++i) {
    const double count = (has_transitions_ ? labels.first : labels.all)[i];
    if (count > 0) sum += count * (has_transitions_ ? log_first_ : log_prior_)[i];
    const std::size_t row = ChainWeights::transition_row(i);
    sum += weighted_sum(counts, row, [&](Label j, auto) { return weights_.weight(row, j); });
  }
  for (std::size_t a = 0; a < roles_.size(); ++a) {
    if (roles_[a] != Role::independent) continue;
    const float* const weights = &weights_.values[weights_.starts[counts.state_row(a)]];
    sum += weighted_sum(counts, counts.state_row(a),
                        [&](Label j, std::size_t k) { return weights[k] + log_unseen_[j]; });
  }

  double tokens = 0;
  for (const Word& word : words) tokens += totals_[word.attribute];
  std::vector<float> scores;
  std::vector<double> scratch(counts.num_labels);
  for (const auto& [attribute, token] : words) {
    scores.assign(counts.num_labels, 0);
    add_word(counts, attributes, token, scores.data(), scratch.data());
    const double share = totals_[attribute] / tokens;  // The p(word) of Bayes' rule.
    sum += weighted_sum(counts, counts.state_row(attribute),
                        [&](Label j, auto) { return scores[j] + std::log(share); });
  }
  return sum;
}

void GenerativeModel::forbid_unseen(const ChainWeights& counts, std::size_t row, float* scores) {
  std::size_t k = counts.starts[row];
  for (Label j = 0; j < counts.num_labels; ++j) {
    const bool is_listed = k < counts.starts[row + 1] && counts.labels[k] == j;
    if (!is_listed || counts.values[k] == 0) scores[j] = forbidden;
    k += is_listed ? 1 : 0;
  }
}

}  // namespace sepset
