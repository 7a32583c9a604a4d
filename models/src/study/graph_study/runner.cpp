#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "graph_study/design.hpp"
#include "graph_study/journal.hpp"
#include "graph_study/results.hpp"
#include "graph_study/trial.hpp"
#include "jobs.hpp"
#include "sepset/graph/support/binary_file.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset {
namespace {

template <class T>
void add_array(Checksum& checksum, std::span<const T> values) {
  checksum.add({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

std::uint64_t checksum_of(const FactorGraph& graph) {
  Checksum checksum;
  std::vector<std::size_t> sizes = {graph.num_variables()};
  for (Variable v = 0; v < graph.num_variables(); ++v) sizes.push_back(graph.num_states(v));
  for (std::size_t f = 0; f < graph.num_factors(); ++f) {
    const auto [scope, table] = graph.factor(f);
    sizes.push_back(scope.size());
    add_array(checksum, scope);
    add_array(checksum, table);
  }
  add_array<std::size_t>(checksum, sizes);
  return checksum.value();
}

// For each graph, a text that changes with its settings or with the contents of its files.
std::vector<std::string> identities_of(const std::vector<StudyGraph>& graphs) {
  std::map<const FactorGraph*, std::uint64_t> checksums;
  std::vector<std::string> identities;
  for (const StudyGraph& graph : graphs) {
    std::string text = in_words(settings_of(graph));
    if (const auto* given = std::get_if<GivenGraph>(&graph)) {
      const auto [entry, is_new] = checksums.try_emplace(given->graph.get());
      if (is_new) entry->second = checksum_of(*given->graph);
      text += fmt::format(" {}", entry->second);
      for (const auto& [variable, state] : given->evidence.observations)
        text += fmt::format(" {}={}", variable, state);
      for (const auto& [variable, logs] : given->evidence.likelihoods)
        text += fmt::format(" {}~{}", variable, fmt::join(logs, ","));
    }
    identities.push_back(digest_of(text));
  }
  return identities;
}

// Trials are numbered by graph and then by seed, and runs by trial and then by method.
class Runner {
 public:
  Runner(const GraphStudy& study, const StudyRun& run)
      : study_(&study),
        run_(&run),
        seeds_(study.seeds),
        names_(names_of(study.methods)),
        identities_(identities_of(study.graphs)),
        threads_(ThreadPool(run.threads).size()),
        journal_(study.journal) {
    for (std::size_t k = 0; study.seeds.empty() && k < study.repeats; ++k)
      seeds_.push_back(seed_of(run.seed, k));
    trials_ = std::vector<SharedTrial>(study.graphs.size() * seeds_.size());
    outcomes_.resize(trials_.size() * names_.size());
  }

  // Returns how many runs the journal already had.
  std::size_t complete() {
    std::vector<std::size_t> pending;
    for (std::size_t index = 0; index < outcomes_.size(); ++index) {
      if (const Record* known = journal_.find(key_of(index))) {
        outcomes_[index] = *known;
      } else {
        pending.push_back(index);
        ++trials_[trial_of(index)].runs_left;
      }
    }
    // Threads begin on different trials, so that none waits for another's exact answer.
    std::ranges::stable_sort(pending, {}, [&](std::size_t index) {
      return std::pair(trial_of(index) / threads_, index % names_.size());
    });
    run_jobs(std::vector(pending.size(), 1.0), *run_, [&](std::size_t job) {
      perform(pending[job]);
      return fmt::format("run {} of {}", outcomes_.size() - pending.size() + job + 1,
                         outcomes_.size());
    });
    return outcomes_.size() - pending.size();
  }

  // All have the same columns in the same order, whichever values they lack.
  [[nodiscard]] std::vector<Record> rows() const {
    Record columns;
    for (const StudyGraph& graph : study_->graphs) columns.update(settings_of(graph));
    columns.set("seed", {}).set("name", {});
    for (const StudyMethod& method : study_->methods) columns.update(settings_of(method));
    columns.set("time_limit", {});
    for (const Record& outcome : outcomes_) columns.update(outcome);
    columns.set("note", {});
    const Record empty = with_keys({}, keys_of({columns}));

    std::vector<Record> all(outcomes_.size(), empty);
    for (std::size_t index = 0; index < all.size(); ++index) {
      all[index]
          .update(settings_of(study_->graphs[graph_of(index)]))
          .update({{"seed", seed_for(index)},
                   {"name", names_[index % names_.size()]},
                   {"time_limit", study_->time_limit}})
          .update(settings_of(method_of(index)))
          .update(outcomes_[index]);
    }
    return all;
  }

 private:
  // Made by the first of its runs, and freed by the last.
  struct SharedTrial {
    std::mutex mutex;
    std::unique_ptr<Trial> trial;
    std::atomic<std::size_t> runs_left = 0;
  };

  [[nodiscard]] std::size_t trial_of(std::size_t index) const { return index / names_.size(); }
  [[nodiscard]] std::size_t graph_of(std::size_t index) const {
    return trial_of(index) / seeds_.size();
  }
  [[nodiscard]] std::uint64_t seed_for(std::size_t index) const {
    return seeds_[trial_of(index) % seeds_.size()];
  }
  [[nodiscard]] const StudyMethod& method_of(std::size_t index) const {
    return study_->methods[index % names_.size()];
  }

  [[nodiscard]] std::string key_of(std::size_t index) const {
    return digest_of(fmt::format("{} {} {} {} {} {} {} {}", study_->version, name_of(study_->task),
                                 study_->time_limit, study_->exact_time_limit, study_->memory,
                                 identities_[graph_of(index)], seed_for(index),
                                 in_words(settings_of(method_of(index)))));
  }

  void perform(std::size_t index) {
    // Exact inference would take the whole default budget on each thread.
    const std::size_t side_by_side = std::min(threads_, outcomes_.size());
    const std::size_t exact_memory =
        study_->memory > 0 ? study_->memory
                           : static_cast<std::size_t>(Budget().bytes()) / side_by_side;
    SharedTrial& shared = trials_[trial_of(index)];
    if (const std::scoped_lock lock(shared.mutex); !shared.trial) {
      shared.trial =
          std::make_unique<Trial>(study_->graphs[graph_of(index)], seed_for(index), study_->task,
                                  Budget{study_->exact_time_limit, exact_memory, 1, run_->stop});
    }
    InferOptions options = options_of(method_of(index), *study_);
    options.budget.stop = run_->stop;
    if (options.method == Method::exact) options.budget.memory = exact_memory;
    outcomes_[index] = shared.trial->run(options);
    if (--shared.runs_left == 0) shared.trial.reset();
    // A failure may have been the machine's, so it is tried again next time.
    if (outcomes_[index]["status"] != "failed") journal_.add(key_of(index), outcomes_[index]);
  }

  const GraphStudy* study_;
  const StudyRun* run_;
  std::vector<std::uint64_t> seeds_;
  std::vector<std::string> names_;
  std::vector<std::string> identities_;
  std::size_t threads_;
  Journal journal_;
  std::vector<SharedTrial> trials_;
  std::vector<Record> outcomes_;
};

}  // namespace

Report run_study(const GraphStudy& study, const StudyRun& run) {
  check_study(study);
  Runner runner(study, run);
  const std::size_t resumed = runner.complete();

  Report report{.title = study.title};
  report.rows = runner.rows();
  report.settings = {{"task", name_of(study.task)},
                     {"time_limit", study.time_limit},
                     {"exact_time_limit", study.exact_time_limit}};
  if (!study.files.empty()) report.settings.set("study", study.files[0]);
  if (study.memory > 0) report.settings.set("memory", study.memory);
  if (study.seeds.empty()) report.settings.update({{"seeds", study.repeats}, {"seed", run.seed}});
  add_charts(study, report);
  add_tables(study, report);
  add_findings(study, report);
  if (resumed > 0) {
    report.findings.push_back(fmt::format("{} of the {} runs came from the journal, {}.", resumed,
                                          report.rows.size(), study.journal.string()));
  }
  return report;
}

}  // namespace sepset
