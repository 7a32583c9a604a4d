#include <fmt/core.h>

#include <cmath>

#include "chain/set/state.hpp"

namespace sepset {
namespace {

void check_scores(const ChainSetState& set, const ChainSetScores& scores) {
  if (scores.start.size() != set.labels || scores.transitions.size() != set.labels * set.labels) {
    throw Error(fmt::format("{} start and {} transition scores do not fit {} labels.",
                            scores.start.size(), scores.transitions.size(), set.labels));
  }
  const auto is_valid = [](double score) { return score < -forbidden; };
  if (std::ranges::all_of(scores.start, is_valid) &&
      std::ranges::all_of(scores.transitions, is_valid)) {
    return;
  }
  throw Error("the start or transition scores hold NaN or +inf; a score is finite or -inf.");
}

void solve(ChainSetState& set, const ChainSetQuery& query) {
  check_scores(set, query.scores);
  set.labels <= max_bundled_labels ? solve_in_bundles(set, query) : solve_one_by_one(set, query);
}

}  // namespace

void for_each_tile(std::size_t begin, std::size_t end,
                   const std::function<void(const Tile&)>& visit) {
  constexpr std::size_t most_rows = 16;
  Tile tile{.lanes = bundle_kernels().lanes};
  while (begin < end) {
    tile.rows = std::min(most_rows, (end - begin + tile.lanes - 1) / tile.lanes);
    for (std::size_t lane = 0; lane < tile.lanes; ++lane) {
      tile.first[lane] = std::min(begin, end - 1);
      tile.length[lane] = std::min(tile.rows, end - begin);
      begin += tile.length[lane];
    }
    visit(tile);
  }
}

void load_tile(ChainSetState& set, const ChainSetScores& scores, std::size_t part,
               const Tile& tile) {
  throw_if_cancelled(set.stop);
  Bundle& bundle = set.parts[part].bundle;
  bundle.tile = tile;
  bundle.labels = set.labels;
  const std::size_t size = tile.rows * bundle.row_size();
  for (auto* rows : {&bundle.log_states, &bundle.rows}) make_room(*rows, size);
  scores.states(part, tile, bundle.log_states.data());
  if (bundle_kernels().are_valid(bundle.log_states.data(), size)) return;
  throw Error("the state scores hold NaN or +inf; a score is finite or -inf.");
}

ChainSet::ChainSet(std::span<const std::size_t> starts, std::size_t num_labels, std::size_t threads,
                   std::stop_token stop)
    : state_(std::make_unique<ChainSetState>(starts, num_labels, threads, std::move(stop))) {
  if (num_labels == 0) throw Error("a chain needs at least one label.");
  if (starts.empty() || starts.front() != 0 || !std::ranges::is_sorted(starts)) {
    throw Error("the starts of the chains must rise from 0.");
  }
  if (num_labels <= max_bundled_labels) cut_into_pieces(*state_);
}

ChainSet::ChainSet(ChainSet&&) noexcept = default;
ChainSet& ChainSet::operator=(ChainSet&&) noexcept = default;
ChainSet::~ChainSet() = default;

std::size_t ChainSet::num_parts() const { return state_->parts.size(); }

std::vector<double> ChainSet::log_partitions(const ChainSetScores& scores) {
  std::vector<double> log_partitions(state_->num_chains());
  solve(*state_, {scores, log_partitions});
  return log_partitions;
}

ChainSetBeliefs ChainSet::beliefs(const ChainSetScores& scores, const Visitor& visit) {
  const std::size_t labels = state_->labels;
  ChainSetBeliefs result{std::vector<double>(state_->num_chains()), std::vector<double>(labels),
                         std::vector<double>(labels * labels)};
  for (ChainSetPart& part : state_->parts) {
    part.start_counts.assign(labels, 0);
    part.transition_counts.assign(labels * labels, 0);
  }
  solve(*state_, {.scores = scores, .log_totals = result.log_partitions, .visit = &visit});
  const auto add = [](const Buffer<double>& counts, std::vector<double>& sums) {
    std::ranges::transform(sums, counts, sums.begin(), std::plus());
  };
  for (const ChainSetPart& part : state_->parts) {
    add(part.start_counts, result.start_counts);
    add(part.transition_counts, result.transition_counts);
  }
  return result;
}

ChainSetPaths ChainSet::viterbi(const ChainSetScores& scores) {
  const std::vector<std::size_t>& starts = state_->starts;
  ChainSetPaths result{Path(starts.back()), std::vector<double>(state_->num_chains())};
  solve(*state_, {.scores = scores, .log_totals = result.log_scores, .labels = &result.labels});
  for (std::size_t chain = 0; chain < result.log_scores.size(); ++chain) {
    if (result.log_scores[chain] == forbidden)
      std::fill_n(&result.labels[starts[chain]], starts[chain + 1] - starts[chain], 0);
  }
  return result;
}

}  // namespace sepset
