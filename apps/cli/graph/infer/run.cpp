#include <fmt/core.h>

#include <numeric>

#include "graph/infer/command.hpp"
#include "sepset/graph/files/uai_result.hpp"
#include "sepset/graph/support/output_file.hpp"
#include "sepset/graph/support/strings.hpp"
#include "sepset/inference/exact.hpp"

namespace sepset::cli {
namespace {

void check_request(const Infer& request, const GraphCommon& common) {
  const InferOptions& options = request.options;
  const auto refuse_if = [](bool is_wrong, const char* message) {
    if (is_wrong) throw Error(message);
  };
  refuse_if(options.task == Task::marginal_map && request.query.empty(),
            "--task mmap needs --query, to say which variables to maximise.");
  refuse_if((request.joint || options.factor_marginals) && options.task != Task::marginals,
            "--joint and --factors go with --task marginals.");
  refuse_if(request.joint && options.method != Method::automatic && options.method != Method::exact,
            "--joint is exact, so it takes no other --method.");
  refuse_if(options.samples && options.task != Task::sample && options.method != Method::importance,
            "--samples goes with --task sample or --method importance. Gibbs takes --sweeps.");
  refuse_if(request.uai && (common.json || options.task == Task::sample),
            "--uai has no form for JSON or samples.");
  refuse_if(request.uai && !request.query.empty() && options.task != Task::marginal_map,
            "--uai lists every variable, so it takes --query only for --task mmap.");
  refuse_if(request.graph == "-" && request.evidence == "-",
            "the graph and the evidence cannot both come from standard input.");
  protect_inputs(request.output, {request.graph, request.evidence});
  for (const std::string& query : request.query) protect_inputs(request.output, {query});
}

// Each argument is a variable's name, or else a file, or else names with commas between them.
std::vector<Variable> shown_variables(const Infer& request, const NamedGraph& named,
                                      const GraphCommon& common) {
  std::vector<Variable> shown;
  if (request.query.empty()) {
    shown.resize(named.graph.num_variables());
    std::iota(shown.begin(), shown.end(), 0);
    return shown;
  }
  const VariableIndex index(named);
  for (const std::string& argument : request.query) {
    Fields names = {argument};
    if (!index.find(argument) &&
        (std::filesystem::exists(argument) || argument.ends_with(".query"))) {
      std::ranges::copy(read_query(argument, named, common.read.encoding),
                        std::back_inserter(shown));
      continue;
    }
    if (!index.find(argument)) split_on(',', argument, names);
    for (const std::string_view name : names) shown.push_back(index.at(trim(name)));
  }
  check_query(named.graph, shown);
  return shown;
}

std::vector<Evidence> evidence_sets(const Infer& request, const NamedGraph& named,
                                    const GraphCommon& common) {
  std::vector<Evidence> sets(1);
  if (!request.evidence.empty()) {
    sets = read_evidence(request.evidence, named, {request.evidence_format, common.read.encoding});
  }
  const Evidence given = parse_evidence(request.given, named);
  for (Evidence& set : sets) {
    std::ranges::copy(given.observations, std::back_inserter(set.observations));
    std::ranges::copy(given.likelihoods, std::back_inserter(set.likelihoods));
  }
  return sets;
}

void solve(const Infer& request, InferOptions options, Answer& answer) {
  const FactorGraph& graph = answer.named.graph;
  const Deadline deadline(options.budget);
  try {
    if (request.joint) {
      answer.joint = joint_marginal(
          graph, answer.shown,
          {.evidence = options.evidence, .budget = options.budget, .seed = options.seed});
      options.budget = deadline.rest();
      options.method = Method::exact;
    }
    answer.result = infer(graph, options);
  } catch (const OverBudget& refusal) {
    const bool has_choice = !request.joint && options.method != Method::automatic;
    throw Error(fmt::format("{} Raise --memory or --time-limit{}.", refusal.what(),
                            has_choice ? ", or use --method auto" : ""));
  }
  answer.seconds = deadline.seconds_used();
}

std::string as_uai(const Answer& answer) {
  constexpr std::array tasks = {UaiTask::mar, UaiTask::pr, UaiTask::map, UaiTask::mmap};
  return uai_result_text({.task = tasks.at(static_cast<std::size_t>(answer.task)),
                          .log_partition = answer.result.log_partition.value_or(0),
                          .marginals = answer.result.variables,
                          .assignment = answer.result.assignment,
                          .query = answer.shown});
}

}  // namespace

void run(const Infer& request, const GraphCommon& common) {
  check_request(request, common);
  InferOptions options = request.options;
  options.budget.threads = common.read.threads;
  const Deadline deadline(options.budget);
  const auto say = [&](std::string_view line) {
    if (!common.quiet) fmt::print(stderr, "{}\n", line);
  };
  options.progress = say;

  OutputFile output(request.output);
  const NamedGraph named = read_graph(request.graph, common.read);
  const std::vector<Variable> shown = shown_variables(request, named, common);
  if (options.task == Task::marginal_map) options.query = shown;
  const std::vector<Evidence> sets = evidence_sets(request, named, common);

  std::string text;
  for (std::size_t k = 0; k < sets.size(); ++k) {
    options.evidence = sets[k];
    options.budget = deadline.rest(1 / static_cast<double>(sets.size() - k));
    Answer answer{named, options.task, shown};
    try {
      solve(request, options, answer);
    } catch (const Error& error) {
      if (sets.size() == 1) throw;
      throw InputError(request.evidence, 0, fmt::format("sample {}: {}", k + 1, error.what()));
    }
    const InferResult& result = answer.result;
    // These two forms have no place for how good the answer is.
    if (request.uai || (options.task == Task::sample && !common.json)) {
      say(fmt::format("method {}, quality {}", name_of(result.method), name_of(result.guarantee)));
    }
    for (const std::string& note : result.notes) say("note: " + note);
    if (!result.converged)
      say(fmt::format("warning: {} has not converged.", name_of(result.method)));
    if (k > 0) text += common.json ? ", " : "\n";
    text += common.json ? as_json(answer) : request.uai ? as_uai(answer) : as_text(answer);
  }
  if (common.json && sets.size() > 1) text = fmt::format("{{\"results\": [{}]}}", text);
  if (common.json) text += '\n';
  output.write(text);
  output.commit();
}

}  // namespace sepset::cli
