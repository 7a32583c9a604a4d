#include "sampling/chains.hpp"

#include <optional>

#include "sampling/tally.hpp"

namespace sepset::sampling {
namespace {

constexpr double most_r_hat = 1.02;
constexpr double least_effective_samples = 400;
constexpr std::size_t wanted_batches = 64;  // Then a standard error is itself within about 9 %.
constexpr std::size_t shortest_batch = 32;

// The size of part k, when `total` is cut into parts that are as equal as can be.
std::size_t part_of(std::size_t total, std::size_t parts, std::size_t k) {
  return total / parts + (k < total % parts ? 1 : 0);
}

std::size_t num_entries(const FactorGraph& graph) {
  std::size_t entries = 0;
  for (Variable v = 0; v < graph.num_variables(); ++v) entries += graph.num_states(v);
  return entries;
}

}  // namespace

// One walker's part of a round.
class Chains::Recorder {
 public:
  Recorder(Chains& chains, const Crew& crew, Walker& walker, std::size_t sweeps)
      : tally(num_entries(chains.graph_)),
        chains_(chains),
        options_(chains.options_),
        crew_(crew),
        walker_(walker),
        sweeps_(sweeps) {
    if (options_.factor_marginals) factor_counts = factor_rows(chains.graph_);
  }

  void run_chain(std::size_t c, const Deadline& deadline) {
    const std::size_t num_chains = chains_.states_.size();
    const std::size_t per_half = std::max<std::size_t>(
        1, std::min(wanted_batches / num_chains, sweeps_ / shortest_batch) / 2);
    chain_ = c;
    quota_ = part_of(options_.samples, num_chains, c);
    credit_ = 0;
    const std::size_t samples_due = samples.size() + quota_;
    walker_.set(chains_.states_[c]);
    const Deadline batches(deadline.rest(quota_ > 0 ? 0.9 : 1));
    for (std::size_t b = 0; b < 2 * per_half; ++b) {
      const Deadline share(batches.rest(1 / static_cast<double>(2 * per_half - b)));
      run_batch(part_of(sweeps_, 2 * per_half, b), share);
      if ((b + 1) % per_half == 0) tally.end_half();
    }
    while (samples.size() < samples_due && !deadline.passed()) {  // The batches were cut short.
      advance(false, deadline);
      walker_.get(samples.emplace_back());
    }
    walker_.get(chains_.states_[c]);
  }

  Tally tally;
  Marginals factor_counts;
  std::vector<Assignment> samples;

 private:
  void run_batch(std::size_t length, const Deadline& deadline) {
    std::size_t done = 0;
    // However short the time, there is one sweep to report.
    while (done < length && (!has_swept_ || !crew_.must_stop(deadline, done))) {
      advance(true, deadline);
      has_swept_ = true;
      if (++done % Walker::sweeps_per_drain == 0) walker_.drain(tally.batch());
      if (options_.factor_marginals) count_factors();
      credit_ += quota_;
      if (credit_ < sweeps_) continue;
      credit_ -= sweeps_;
      walker_.get(samples.emplace_back());
    }
    if (done % Walker::sweeps_per_drain != 0) walker_.drain(tally.batch());
    tally.end_batch(done);
  }

  void advance(bool record, const Deadline& deadline) {
    for (std::size_t k = 1; k < options_.thinning && !crew_.must_stop(deadline, k); ++k) {
      chains_.sweep(crew_, walker_, chain_, false);
    }
    chains_.sweep(crew_, walker_, chain_, record);
  }

  void count_factors() {
    Assignment& states = chains_.states_[chain_];
    walker_.get(states);
    for (std::size_t f = 0; f < factor_counts.size(); ++f) {
      ++factor_counts[f][chains_.graph_.entry(f, states)];
    }
  }

  Chains& chains_;
  const GibbsOptions& options_;
  const Crew& crew_;
  Walker& walker_;
  std::size_t sweeps_;
  bool has_swept_ = false;
  std::size_t chain_ = 0;
  std::size_t quota_ = 0;   // The samples that the chain is to give.
  std::size_t credit_ = 0;  // It spaces them evenly, as Bresenham's line does its steps.
};

Chains::Chains(const FactorGraph& graph, const GibbsOptions& options,
               std::vector<Assignment> starts, Random& random)
    : graph_(graph), options_(options), states_(std::move(starts)) {
  randoms_.reserve(states_.size());
  while (randoms_.size() < states_.size()) randoms_.emplace_back(next_seed(random));
}

void Chains::sweep(const Crew& crew, Walker& walker, std::size_t chain, bool record) {
  walker.sweep(randoms_[chain], {}, record);
  if (!options_.progress || !crew.is_first(walker)) return;
  sweeps_done_ += crew.size();
  options_.progress(sweeps_done_, standard_error_);
}

void Chains::burn_in(Crew& crew, std::size_t sweeps, const Deadline& deadline) {
  if (sweeps == 0) return;
  crew.work([&](std::size_t, Walker& walker, std::size_t begin, std::size_t end) {
    for (std::size_t c = begin; c < end && !deadline.passed(); ++c) {
      const Deadline share(deadline.rest(1 / static_cast<double>(end - c)));
      walker.set(states_[c]);
      for (std::size_t k = 0; k < sweeps && !crew.must_stop(share, k); ++k) {
        sweep(crew, walker, c, false);
      }
      walker.get(states_[c]);
    }
  });
}

GibbsResult Chains::run(Crew& crew, std::size_t sweeps, const Deadline& deadline) {
  std::vector<std::unique_ptr<Recorder>> recorders(crew.size());
  crew.work([&](std::size_t member, Walker& walker, std::size_t begin, std::size_t end) {
    recorders[member] = std::make_unique<Recorder>(*this, crew, walker, sweeps);
    for (std::size_t c = begin; c < end && (c == begin || !deadline.passed()); ++c) {
      recorders[member]->run_chain(c, Deadline(deadline.rest(1 / static_cast<double>(end - c))));
    }
  });

  Tally& tally = recorders[0]->tally;
  GibbsResult result;
  result.factors = std::move(recorders[0]->factor_counts);
  result.samples = std::move(recorders[0]->samples);
  const std::span<double> counts = result.factors.values();
  for (const auto& other : std::span(recorders).subspan(1)) {
    tally.add(other->tally);
    std::ranges::transform(counts, other->factor_counts.values(), counts.begin(), std::plus());
    std::ranges::move(other->samples, std::back_inserter(result.samples));
  }
  for (double& count : counts) count /= static_cast<double>(tally.draws());
  tally.summarise(graph_, result);
  standard_error_ = result.standard_error;
  result.iterations = (tally.draws() + states_.size() - 1) / states_.size();
  result.converged = states_.size() > 1 && tally.halves() == 2 * states_.size() &&
                     result.r_hat <= most_r_hat &&
                     result.effective_samples >= least_effective_samples;
  return result;
}

}  // namespace sepset::sampling
