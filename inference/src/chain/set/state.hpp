#pragma once

#include <vector>

#include "chain/set/bundle.hpp"
#include "sepset/graph/support/thread_pool.hpp"
#include "sepset/inference/chain_solver.hpp"

namespace sepset {

// A short chain, or a segment of a long one.
struct Piece {
  static constexpr std::size_t whole = ~std::size_t{0};

  std::size_t chain;
  std::size_t first;
  std::size_t length;
  std::size_t segment;  // Its number among the segments of all chains, or `whole`.
};

// What one thread works with.
struct alignas(64) ChainSetPart {
  Bundle bundle;
  ChainSolver<double> solver;
  Buffer<double> chain_rows;
  Buffer<double> pairs;
  Buffer<double> checkpoints;
  Path path;
  Buffer<double> start_counts;
  Buffer<double> transition_counts;
};

struct ChainSetState {
  ChainSetState(std::span<const std::size_t> firsts, std::size_t num_labels, std::size_t threads,
                std::stop_token token)
      : starts(firsts.begin(), firsts.end()),
        labels(num_labels),
        pool(threads),
        stop(std::move(token)),
        parts(pool.size()) {}

  std::vector<std::size_t> starts;
  std::size_t labels;
  ThreadPool pool;
  std::stop_token stop;
  std::vector<ChainSetPart> parts;

  Buffer<double> padded_transitions;  // For many labels.

  // For few labels. The segments come first, in order, and then the short chains, longest first.
  std::vector<Piece> pieces;
  std::vector<std::size_t> segment_starts;  // Of each long chain, and then their total.

  [[nodiscard]] std::size_t num_chains() const { return starts.size() - 1; }
};

// What is wanted of all chains. With neither labels nor a visitor, that is log Z alone.
struct ChainSetQuery {
  const ChainSetScores& scores;
  std::span<double> log_totals;  // [chain]
  const ChainSet::Visitor* visit = nullptr;
  Path* labels = nullptr;
};

// Asks for the tile's state scores, into the part's bundle, and checks them.
void load_tile(ChainSetState& set, const ChainSetScores& scores, std::size_t part,
               const Tile& tile);

void cut_into_pieces(ChainSetState& set);
void solve_in_bundles(ChainSetState& set, const ChainSetQuery& query);
void solve_one_by_one(ChainSetState& set, const ChainSetQuery& query);

}  // namespace sepset
