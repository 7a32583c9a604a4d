#include "map/searcher.hpp"

#include <algorithm>
#include <cmath>

#include "map/dual.hpp"
#include "sepset/inference/allowed_assignment.hpp"
#include "sepset/inference/trws.hpp"

namespace sepset::map {
namespace {

// Tables of 2^12 entries take about as long to fill as to plan.
constexpr float cheap_bits = 12;
constexpr float widest_bits = 22;
constexpr double bytes_per_entry = 64;    // Of the largest table, since several are held at once.
constexpr std::size_t dense_degree = 48;  // Above it, subgraphs are too small to pay for a polish.
constexpr std::size_t few_states = 5;     // With more, subgraphs over all states are too thin.

// Each run of TRW-S lays the graph out afresh, which cannot be interrupted.
constexpr double bytes_per_turned_entry = 32;
constexpr double most_dual_bytes = 1 << 27;
constexpr double sweeps_per_set_up = 30;

constexpr double fresh_share = 0.7;        // The other candidates start from the best assignment.
constexpr double deepening_length = 0.05;  // What a wide pass may cost, of the steps so far.
constexpr double least_annealing = 2000;   // Steps for each variable.
constexpr double steps_per_visit = 30;     // To a factor.
constexpr double steps_per_dead_end = 1e4;

double log_uniform(Random& random, double low, double high) {
  return low * std::pow(high / low, random.uniform());
}

}  // namespace

Searcher::Searcher(const Landscape& landscape, const Couplings& couplings, const Deadline& deadline,
                   double bytes, std::uint64_t seed)
    : landscape_(landscape),
      graph_(landscape.graph),
      deadline_(deadline),
      random_(seed),
      annealer_(landscape, couplings, random_),
      solver_(landscape, bytes, random_),
      most_bits_(std::min(widest_bits, static_cast<float>(std::log2(bytes / bytes_per_entry)))),
      // There must be room for an edge, or no tree could be solved.
      usual_bits_(std::min(
          most_bits_,
          std::max<float>(cheap_bits,
                          2 * std::log2(static_cast<float>(landscape.most_states)) + 0.5F))),
      can_relax_(bytes_per_turned_entry * landscape.turned_entries <
                 std::min(bytes, most_dual_bytes)),
      relaxed_score_(can_relax_ ? unlimited : forbidden) {}

void Searcher::anneal(Assignment& best) {
  const double hot = annealer_.typical_margin(best) * log_uniform(random_, 0.2, 0.4);
  if (const auto candidate = annealed(best, hot)) landscape_.recombine(best, *candidate);
}

void Searcher::deepen(Assignment& best, const Ragged<Variable>& regions, std::size_t first,
                      std::size_t stride) {
  const double affordable = deepening_length * steps() / static_cast<double>(best.size());
  const float bits = std::clamp(static_cast<float>(std::log2(affordable)), usual_bits_, most_bits_);
  for (std::size_t k = first; k < regions.size(); k += stride) {
    improve(best, regions[k], {.bits = bits});
  }
}

// Annealing suits frustrated graphs, and TRW-S and the exact solver those with zeros or strong
// fields. The way whose latest fresh start did better is taken more often.
void Searcher::explore(Assignment& best, double steps) {
  const double last_step = this->steps() + steps;
  while (this->steps() < last_step && !is_solved_ && !deadline_.passed()) {
    const bool anneals = random_.uniform() < (annealed_score_ >= relaxed_score_ ? 0.8 : 0.3);
    const bool is_fresh = random_.uniform() < fresh_share && (anneals || can_relax_);
    std::optional<Assignment> candidate = propose(best, anneals, is_fresh);
    if (candidate) polish(*candidate);
    if (is_fresh) {
      (anneals ? annealed_score_ : relaxed_score_) =
          candidate ? graph_.log_score(*candidate) : forbidden;
    }
    if (candidate) enter(std::move(*candidate), best);
  }
}

// No one temperature or level of noise suits all graphs, so each is drawn from a range.
std::optional<Assignment> Searcher::propose(const Assignment& best, bool anneals, bool is_fresh) {
  const double margin = annealer_.typical_margin(best);
  if (anneals) {
    return annealed(is_fresh ? random_assignment() : best,
                    margin * log_uniform(random_, 0.15, 0.6));
  }
  if (is_fresh) return relaxed(margin * log_uniform(random_, 0.01, 0.3));
  Assignment shaken = best;
  pass(shaken, {.bits = usual_bits_, .noise = margin * log_uniform(random_, 0.02, 1)});
  return shaken;
}

// Runs grow longer with the search, and are mended if they end on a zero.
std::optional<Assignment> Searcher::annealed(Assignment assignment, double hot) {
  const double shortest =
      least_annealing * static_cast<double>(assignment.size()) + 2 * landscape_.turned_entries;
  const double effort = shortest * log_uniform(random_, 1, std::sqrt(1 + 4 * steps() / shortest));
  annealer_.anneal(assignment, hot, effort, deadline_);
  if (graph_.log_score(assignment) != forbidden) return assignment;
  if (deadline_.passed()) return std::nullopt;
  auto mended = find_allowed_assignment(
      graph_, {.budget = deadline_.rest(),
               .seed = random_.below(~std::size_t{0}),
               .preferred = &assignment,
               .max_dead_ends = static_cast<std::size_t>(effort / steps_per_dead_end)});
  other_steps_ +=
      mended ? 10 * steps_per_visit * static_cast<double>(graph_.num_factors()) : effort;
  return mended;
}

// A short run of TRW-S, with noise on the score of each state.
std::optional<Assignment> Searcher::relaxed(double noise) {
  TrwsOptions options{
      .budget = deadline_.rest(0.5), .max_iterations = 30, .tolerance = 1e-2, .max_dead_ends = 100};
  options.budget.threads = 1;
  options.budget.memory = 0;  // can_relax_ has seen to it.
  for (Variable v = 0; v < graph_.num_variables(); ++v) {
    std::vector<double> values(graph_.num_states(v));
    for (double& value : values) value = random_.uniform(0, noise);
    options.evidence.likelihoods.emplace_back(v, std::move(values));
  }
  MapResult result = trws(graph_, options);
  const double sweeps = 2 * static_cast<double>(result.iterations) + sweeps_per_set_up;
  other_steps_ += sweeps * (steps_per_visit * static_cast<double>(graph_.num_factors()) +
                            landscape_.turned_entries / 4);
  if (result.log_score == forbidden) return std::nullopt;
  return std::move(result.assignment);
}

Assignment Searcher::random_assignment() {
  Assignment assignment(graph_.num_variables());
  for (Variable v = 0; v < assignment.size(); ++v) {
    assignment[v] = static_cast<State>(random_.below(graph_.num_states(v)));
  }
  return assignment;
}

// The winners are like the digits of a binary counter, with fusion as the carry.
void Searcher::enter(Assignment candidate, Assignment& best) {
  auto winner = winners_.begin();
  for (; winner != winners_.end() && !winner->empty(); ++winner) {
    fuse(candidate, std::exchange(*winner, {}));
    polish(candidate);
  }
  (winner == winners_.end() ? winners_.emplace_back() : *winner) = candidate;
  fuse(best, candidate);
}

// The result is no worse than either.
void Searcher::fuse(Assignment& assignment, const Assignment& rival) {
  landscape_.recombine(assignment, rival);
  pass(assignment, {.bits = usual_bits_, .rival = &rival});
}

void Searcher::polish(Assignment& assignment) {
  if (landscape_.neighbours.values().size() > dense_degree * assignment.size()) return;
  for (int k = 0; k < most_passes && !deadline_.passed(); ++k) {
    const double before = graph_.log_score(assignment);
    pass(assignment, {.bits = usual_bits_});
    if (landscape_.most_states > few_states) expand(assignment);
    if (graph_.log_score(assignment) <= before + rounding_error(before)) break;
  }
}

// Offers one state to all variables at once (Boykov, Veksler and Zabih, 2001).
void Searcher::expand(Assignment& assignment) {
  const State state = assignment[random_.below(assignment.size())];
  Assignment rival = assignment;
  for (Variable v = 0; v < rival.size(); ++v) {
    if (state < graph_.num_states(v)) rival[v] = state;
  }
  pass(assignment, {.bits = usual_bits_, .rival = &rival});
}

void Searcher::pass(Assignment& assignment, const Move& move) {
  if (deadline_.passed()) return;
  const Ragged<Variable> regions =
      landscape_.regions(move.rival != nullptr ? differences(assignment, *move.rival)
                                               : std::vector<std::uint8_t>(assignment.size(), 1),
                         usual_region, random_);
  other_steps_ += steps_per_visit * static_cast<double>(graph_.num_factors());
  for (std::size_t k = 0; k < regions.size(); ++k) improve(assignment, regions[k], move);
}

void Searcher::improve(Assignment& assignment, std::span<const Variable> region, const Move& move) {
  if (deadline_.passed()) return;
  const std::size_t solved = solver_.improve(assignment, region, move, deadline_);
  if (solved == assignment.size() && move.rival == nullptr && move.noise == 0) is_solved_ = true;
}

}  // namespace sepset::map
