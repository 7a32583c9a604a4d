#include "sepset/inference/map_search.hpp"

#include <algorithm>
#include <deque>

#include "local/open_graph.hpp"
#include "map/dual.hpp"
#include "map/searcher.hpp"
#include "sepset/inference/allowed_assignment.hpp"
#include "sepset/inference/trws.hpp"

namespace sepset {
namespace {

using map::Searcher;

constexpr double dual_share = 0.75;       // Of the time, while its bound is falling fast.
constexpr double deepening_share = 0.2;   // Of the steps.
constexpr double round_share = 1.0 / 16;  // Of the steps so far.

// Regions grow with the search, so that a large but narrow graph is solved whole in the end.
constexpr double steps_per_region_variable = 2e5;
constexpr std::size_t largest_region = 1 << 15;

// Without a time limit, each thread takes steps_per_factor, or `patience` times the steps that led
// to the best score if that is more. After most_steps it starts no further round.
constexpr double steps_per_factor = 3e5;
constexpr double patience = 4;
constexpr double most_steps = 1e10;

void report(const MapSearchOptions& options, const MapResult& result) {
  if (options.progress) options.progress(result.log_score, result.upper_bound.value_or(unlimited));
}

// In each round every thread improves a copy of the best assignment, and the copies are recombined.
class Search {
 public:
  Search(const FactorGraph& graph, const MapSearchOptions& options, const Deadline& deadline,
         MapResult& result)
      : graph_(graph),
        options_(options),
        deadline_(deadline),
        result_(result),
        pool_(options.budget.threads),
        landscape_(graph),
        couplings_(landscape_),
        random_(options.seed),
        enough_steps_(steps_per_factor * static_cast<double>(graph.num_factors())) {
    const double bytes = options.budget.bytes() / static_cast<double>(pool_.size());
    for (std::size_t k = 0; k < pool_.size(); ++k) {
      searchers_.emplace_back(landscape_, couplings_, deadline, bytes,
                              random_.below(~std::size_t{0}));
    }
  }

  void run() {
    do {
      round([&](std::size_t k, Assignment& best) { searchers_[k].anneal(best); });
    } while (result_.log_score == forbidden && !is_over());
    for (int pass = 0; pass < map::most_passes && !is_over(); ++pass) {
      if (!deepen()) break;
    }
    while (!is_over()) {
      if (deepening_steps_ < deepening_share * steps()) {
        deepen();
        continue;
      }
      const double length = round_share * steps();
      round([&](std::size_t k, Assignment& best) { searchers_[k].explore(best, length); });
    }
  }

 private:
  [[nodiscard]] double steps() const { return searchers_[0].steps(); }

  [[nodiscard]] bool is_over() const {
    if (deadline_.passed() || result_.converged) return true;
    return options_.budget.seconds == unlimited && steps() > std::min(enough_steps_, most_steps);
  }

  // The threads share out the regions. If there are too few, several try the same one.
  bool deepen() {
    const double before = steps();
    const auto size = static_cast<std::size_t>(before / steps_per_region_variable);
    const Ragged<Variable> regions =
        landscape_.regions(std::vector<std::uint8_t>(graph_.num_variables(), 1),
                           std::clamp(size, map::usual_region, largest_region), random_);
    const bool has_improved = round([&](std::size_t k, Assignment& best) {
      searchers_[k].deepen(best, regions, k % regions.size(), pool_.size());
    });
    deepening_steps_ += steps() - before;
    return has_improved;
  }

  // Returns whether the score rose.
  bool round(const std::function<void(std::size_t, Assignment&)>& improve) {
    std::vector<Assignment> copies(pool_.size(), result_.assignment);
    pool_.for_each(copies.size(), [&](std::size_t k) { improve(k, copies[k]); });
    result_.assignment = std::move(copies[0]);
    for (const Assignment& copy : std::span(copies).subspan(1)) {
      landscape_.recombine(result_.assignment, copy);
    }
    const double earlier = std::exchange(result_.log_score, graph_.log_score(result_.assignment));
    if (std::ranges::any_of(searchers_, &Searcher::is_solved)) {
      result_.upper_bound = result_.log_score;
    }
    map::close_gap(result_);
    ++result_.iterations;
    if (result_.log_score <= earlier + map::rounding_error(earlier)) return false;
    enough_steps_ = std::max(enough_steps_, patience * steps());
    report(options_, result_);
    return true;
  }

  const FactorGraph& graph_;
  const MapSearchOptions& options_;
  const Deadline& deadline_;
  MapResult& result_;
  ThreadPool pool_;
  map::Landscape landscape_;
  map::Couplings couplings_;
  Random random_;
  std::deque<Searcher> searchers_;
  double enough_steps_;
  double deepening_steps_ = 0;
};

}  // namespace

MapResult search_map(const FactorGraph& graph, const MapSearchOptions& options) {
  const Deadline deadline(options.budget);
  const local::OpenGraph open(graph, options.evidence);
  // Annealing is often the quicker way past zeros, so backtracking gets only a short try here.
  MapResult result =
      trws(open.graph(),
           {.budget = deadline.rest(dual_share), .tolerance = 5e-3, .max_dead_ends = 1000});
  result.iterations = 0;
  result.converged = result.guarantee == Guarantee::exact;
  report(options, result);
  if (!result.converged && !deadline.passed())
    Search(open.graph(), options, deadline, result).run();

  if (result.log_score == forbidden) {
    auto allowed =
        find_allowed_assignment(open.graph(), {.budget = deadline.rest(), .seed = options.seed});
    if (!allowed) {
      throw OutOfTime(
          "the search reached its limit before it found an assignment that no factor forbids. "
          "There may be none; a longer time limit may tell.");
    }
    result.assignment = std::move(*allowed);
    result.log_score = open.graph().log_score(result.assignment);
    map::close_gap(result);
  }
  result.assignment = open.original_assignment(std::move(result.assignment));
  return result;
}

}  // namespace sepset
