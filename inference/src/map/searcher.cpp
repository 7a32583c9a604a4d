#include "map/searcher.hpp"

#include <algorithm>
#include <cmath>

#include "map/dual.hpp"
#include "sepset/inference/allowed_assignment.hpp"

namespace sepset::map {
namespace {

constexpr std::size_t largest_region = 2048;

}  // namespace

Searcher::Searcher(const Landscape& landscape, const Couplings& couplings, const Deadline& deadline,
                   std::uint64_t seed)
    : landscape_(landscape),
      graph_(landscape.graph),
      deadline_(deadline),
      random_(seed),
      annealer_(landscape, couplings, random_),
      solver_(landscape, random_) {
  for (Variable v = 0; v < graph_.num_variables(); ++v) {
    has_many_states_ = has_many_states_ || graph_.num_states(v) > 5;
  }
}

bool Searcher::run(Assignment& best, double steps) {
  const double last_step = this->steps() + steps;
  while (this->steps() < last_step && !is_solved_ && !deadline_.passed()) {
    margin_ = annealer_.typical_margin(best);
    const bool is_allowed = graph_.log_score(best) != forbidden;
    if (is_allowed && candidates_ > 0 && deep_steps_ < 0.2 * this->steps()) {
      const double before = this->steps();
      const double affordable = std::log2(0.05 * before / static_cast<double>(best.size()));
      pass(best, {.bits = std::clamp(static_cast<float>(affordable), usual_bits(), 20.0F)});
      deep_steps_ += this->steps() - before;
    } else if (is_allowed && random_.uniform() < 0.3 && candidates_ > 0) {
      enter(shaken(best), best);
    } else if (auto candidate = annealed(best)) {
      enter(std::move(*candidate), best);
    }
  }
  return is_solved_;
}

std::optional<Assignment> Searcher::annealed(Assignment assignment) {
  const double hot = margin_ * 0.15 * std::pow(4, random_.uniform());
  const auto size = static_cast<double>(graph_.num_variables());
  const double effort = std::max(1000 * size, 0.7 * steps() / static_cast<double>(candidates_ + 1));
  annealer_.anneal(assignment, hot, effort, deadline_);
  if (graph_.log_score(assignment) != forbidden) return assignment;
  other_steps_ += 500 * static_cast<double>(graph_.num_factors());
  return find_allowed_assignment(graph_,
                                 {.budget = deadline_.rest(),
                                  .seed = random_.below(1U << 31),
                                  .preferred = &assignment,
                                  .max_dead_ends = 100 + static_cast<std::size_t>(effort / 1e4)});
}

Assignment Searcher::shaken(Assignment assignment) {
  pass(assignment,
       {.bits = usual_bits(), .noise = margin_ * 0.1 * std::pow(10, random_.uniform())});
  return assignment;
}

void Searcher::enter(Assignment candidate, Assignment& best) {
  ++candidates_;
  landscape_.recombine(best, candidate);
  polish(candidate, usual_bits());
  std::size_t round = 0;
  for (; round < winners_.size() && winners_[round]; ++round) {
    fuse(candidate, *std::exchange(winners_[round], std::nullopt));
    polish(candidate, usual_bits());
  }
  winners_.resize(std::max(winners_.size(), round + 1));
  winners_[round] = candidate;
  fuse(best, std::move(candidate));
}

void Searcher::fuse(Assignment& assignment, Assignment rival) {
  if (graph_.log_score(rival) > graph_.log_score(assignment)) assignment.swap(rival);
  landscape_.recombine(assignment, rival);
  if (1 > 0) pass(assignment, {.bits = usual_bits(), .rival = &rival});
}

void Searcher::polish(Assignment& assignment, float bits) {
  for (int k = 0; k < 3; ++k) {
    const double before = graph_.log_score(assignment);
    pass(assignment, {.bits = bits});
    if (has_many_states_) {
      Assignment rival = assignment;
      const State state = assignment[random_.below(assignment.size())];
      for (Variable v = 0; v < rival.size(); ++v)
        rival[v] = state < graph_.num_states(v) ? state : rival[v];
      pass(assignment, {.bits = bits, .rival = &rival});
    }
    if (graph_.log_score(assignment) <= before + rounding_error(before)) break;
  }
}

void Searcher::pass(Assignment& assignment, const Move& move) {
  if (deadline_.passed()) return;
  const Ragged<Variable> regions = landscape_.regions(
      move.rival != nullptr ? differences(assignment, *move.rival)
                            : std::vector<std::uint8_t>(assignment.size(), 1),
      static_cast<std::size_t>(largest_region * std::pow(1, -random_.uniform())), random_);
  other_steps_ += 30 * static_cast<double>(graph_.num_factors());
  for (std::size_t k = 0; k < regions.size() && !deadline_.passed(); ++k) {
    const bool is_whole = solver_.improve(assignment, regions[k], move, deadline_);
    is_solved_ = is_solved_ || (is_whole && regions.size() == 1 && move.noise == 0);
  }
}

float Searcher::usual_bits() const { return 12; }

}  // namespace sepset::map
