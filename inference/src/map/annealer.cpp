#include "map/annealer.hpp"

#include <algorithm>
#include <cmath>

#include "local/layout.hpp"
#include "local/potentials.hpp"
#include "sepset/inference/results.hpp"

namespace sepset::map {
namespace {

constexpr Variable no_variable = ~Variable{0};
constexpr std::size_t noise_offsets = 1 << 12;
constexpr std::size_t variables_per_offset = 32;
constexpr std::size_t lookahead = 64;    // Changes are too irregular for the processor to foresee.
constexpr std::size_t most_climbs = 20;  // Rounding could keep a climb going for ever.
constexpr double penalty_in_spreads = 5;
constexpr double final_temperature = 0.15;  // As a share of the first.
constexpr double cooling_share = 0.6;       // Of the time left, at most.
constexpr double steps_per_state = 2;
constexpr std::size_t steps_per_change = 20;
constexpr std::size_t steps_per_pair = 4;
constexpr double steps_per_member = 15;

}  // namespace

Couplings::Couplings(const Landscape& landscape) : floors(landscape.graph.num_factors()) {
  const FactorGraph& graph = landscape.graph;
  const double spread = local::largest_spread(graph);
  std::vector<bool> is_pair(graph.num_factors());
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    double lowest = unlimited;
    for (const double entry : table) lowest = entry == forbidden ? lowest : std::min(lowest, entry);
    floors[f] = lowest - (spread > 0 ? penalty_in_spreads * spread : 1);
    is_pair[f] = scope.size() == 2 && std::ranges::find(table, forbidden) == table.end();
  }

  const Ragged<double> fields = variable_rows(graph);
  std::vector<Bond> own_bonds;
  std::vector<Pair> own_pairs;
  std::vector<std::uint32_t> own_others;
  for (Variable v = 0; v < graph.num_variables(); ++v) {
    own_bonds.clear();
    own_pairs.clear();
    own_others.clear();
    for (const std::uint32_t f : landscape.factors[v]) {
      const auto [scope, table] = graph.factor(f);
      if (scope.size() < 2) continue;
      const Variable u = scope[0] == v ? scope[1] : scope[0];
      if (!is_pair[f]) {
        own_others.push_back(f);
      } else if (table.size() == 4) {
        own_bonds.emplace_back(fields.start(u), table[3] - table[2] - table[1] + table[0]);
      } else {
        own_pairs.emplace_back(table.data(), local::stride_of(graph, scope, v),
                               local::stride_of(graph, scope, u), fields.start(u),
                               graph.num_states(u));
      }
    }
    bonds.add_row(own_bonds);
    pairs.add_row(own_pairs);
    others.add_row(own_others);
  }

  Random random(0);
  gumbel_noise.resize(noise_offsets + landscape.most_states);
  for (double& value : gumbel_noise) value = -std::log(-std::log(random.uniform(1e-12, 1)));
}

Annealer::Annealer(const Landscape& landscape, const Couplings& couplings, Random& random)
    : graph_(landscape.graph),
      couplings_(couplings),
      random_(random),
      fields_(variable_rows(graph_)) {}

double Annealer::typical_margin(const Assignment& assignment) {
  start(assignment);
  std::vector<double> margins;
  for (Variable v = 0; v < assignment.size(); ++v) {
    double rival = forbidden;
    for (State s = 0; s < fields_[v].size(); ++s) {
      if (s != assignment[v]) rival = std::max(rival, fields_[v][s]);
    }
    const double margin = std::abs(fields_[v][assignment[v]] - rival);
    if (margin > 0 && rival != forbidden) margins.push_back(margin);
  }
  if (margins.empty()) return 1;
  const auto median = margins.begin() + std::ssize(margins) / 2;
  std::ranges::nth_element(margins, median);
  return *median;
}

void Annealer::anneal(Assignment& assignment, double hot, double steps, const Deadline& deadline) {
  start(assignment);
  const double first_step = steps_;
  const double seconds = deadline.seconds_left();
  const double first_second = deadline.seconds_used();
  // It cools faster if the time would run out.
  for (double done = 0; done < 1 && !deadline.passed();) {
    sweep(assignment, hot * (1 - (1 - final_temperature) * done));
    done = std::max((steps_ - first_step) / steps,
                    (deadline.seconds_used() - first_second) / (cooling_share * seconds));
  }
  for (std::size_t k = 0; k < most_climbs && !deadline.passed(); ++k) {
    if (sweep(assignment, 0) == 0) break;
  }
}

void Annealer::start(const Assignment& assignment) {
  std::ranges::fill(fields_.values(), 0);
  for (std::uint32_t f = 0; f < graph_.num_factors(); ++f) {
    add_factor(f, assignment, 1, no_variable);
  }
}

// Adds the factor, times `sign`, to the scores of its variables.
void Annealer::add_factor(std::uint32_t factor, const Assignment& assignment, double sign,
                          Variable skipped) {
  const auto [scope, table] = graph_.factor(factor);
  const std::size_t entry = graph_.entry(factor, assignment);
  const double floor = couplings_.floors[factor];
  std::size_t stride = 1;
  for (std::size_t k = scope.size(); k-- > 0; stride *= graph_.num_states(scope[k])) {
    if (scope[k] == skipped) continue;
    const std::span<double> field = fields_[scope[k]];
    const double* const line = &table[entry - assignment[scope[k]] * stride];
    for (std::size_t s = 0; s < field.size(); ++s) {
      field[s] += sign * std::max(line[s * stride], floor);
    }
  }
  steps_ += steps_per_member * static_cast<double>(scope.size());
}

void Annealer::change(Assignment& assignment, Variable v, State state) {
  const double sign = state == 0 ? -1 : 1;
  for (const Couplings::Bond& bond : couplings_.bonds[v]) {
    fields_.values()[bond.other_field + 1] += sign * bond.coupling;
  }
  steps_ += static_cast<double>(steps_per_change + couplings_.bonds[v].size());
  // Looking up empty rows would cost a large graph two cache misses.
  if (couplings_.pairs.values().empty() && couplings_.others.values().empty()) {
    assignment[v] = state;
    return;
  }
  std::size_t steps = 0;
  for (const Couplings::Pair& pair : couplings_.pairs[v]) {
    const double* const before = pair.table + std::size_t{assignment[v]} * pair.own_stride;
    const double* const after = pair.table + std::size_t{state} * pair.own_stride;
    double* const field = &fields_.values()[pair.other_field];
    for (std::size_t s = 0; s < pair.other_states; ++s) {
      field[s] += after[s * pair.other_stride] - before[s * pair.other_stride];
    }
    steps += steps_per_pair + pair.other_states;
  }
  steps_ += static_cast<double>(steps);
  for (const std::uint32_t f : couplings_.others[v]) add_factor(f, assignment, -1, v);
  assignment[v] = state;
  for (const std::uint32_t f : couplings_.others[v]) add_factor(f, assignment, 1, v);
}

// The best state under Gumbel noise is a draw from the conditional distribution. Taking the noise
// from a table saves an exponential and a random number for each state. Returns the changes.
std::size_t Annealer::sweep(Assignment& assignment, double temperature) {
  const double* const table = couplings_.gumbel_noise.data();
  std::size_t changes = 0;
  std::size_t offset = 0;
  for (Variable v = 0; v < assignment.size(); ++v) {
    if (v % variables_per_offset == 0) offset = random_.below(noise_offsets);
    if (v + lookahead < assignment.size())
      __builtin_prefetch(couplings_.bonds[v + lookahead].data());
    const std::span<const double> field = fields_[v];
    const double* const noise = table + offset;
    offset = (offset + field.size()) % noise_offsets;
    State best = 0;
    double peak = field[0] + temperature * noise[0];
    for (State s = 1; s < field.size(); ++s) {
      const double score = field[s] + temperature * noise[s];
      best = score > peak ? s : best;
      peak = std::max(peak, score);
    }
    if (best == assignment[v]) continue;
    change(assignment, v, best);
    ++changes;
  }
  steps_ += steps_per_state * static_cast<double>(fields_.values().size());
  return changes;
}

}  // namespace sepset::map
