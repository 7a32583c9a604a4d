// The commands score and decode.

#include "sepset/learning/hmm/queries.hpp"

#include <algorithm>
#include <numeric>

#include "hmm/commands.hpp"
#include "hmm/text_output.hpp"

namespace sepset::cli {
namespace {

std::string name_at(const HmmData& data, std::size_t sequence) {
  const bool is_named = !data.names.empty() && !data.names[sequence].empty();
  return is_named ? data.names[sequence] : std::to_string(sequence + 1);
}

// JSON has no infinity.
std::string json_number(double x) { return x == forbidden ? "\"-inf\"" : fmt::format("{}", x); }

struct Decoding {
  const HmmDecode& decode;
  const HmmData& data;
  TextOutput& output;
  std::vector<std::string> states;  // Quoted.
  HmmPaths paths;
  Buffer<double> marginals;

  [[nodiscard]] auto marginals_at(std::size_t t) const {
    return fmt::join(std::span(marginals).subspan(t * states.size(), states.size()), ",");
  }

  // Calls visit(first, last, state), with positions from 1, for each run or for each position.
  void for_each_row(std::size_t sequence, auto visit) const {
    const std::size_t begin = data.starts[sequence];
    const std::size_t end = data.starts[sequence + 1];
    for (std::size_t t = begin, next = begin; t < end; t = next) {
      for (++next; decode.segments && next < end && paths.states[next] == paths.states[t];) ++next;
      visit(t - begin + 1, next - begin, states[paths.states[t]]);
    }
  }

  void write_csv(const Hmm& model) const {
    output.add("sequence,{},state", decode.segments ? "first,last" : "position");
    for (std::size_t j = 0; decode.marginals && j < states.size(); ++j)
      output.add(",{}", output.quoted("p(" + model.states[j] + ")"));
    output.add("\n");
    for (std::size_t s = 0; s + 1 < data.starts.size(); ++s) {
      const std::string name = output.quoted(name_at(data, s));
      for_each_row(s, [&](std::size_t first, std::size_t last, const std::string& state) {
        if (decode.segments) return output.add("{},{},{},{}\n", name, first, last, state);
        if (!decode.marginals) return output.add("{},{},{}\n", name, first, state);
        output.add("{},{},{},{:.6g}\n", name, first, state,
                   marginals_at(data.starts[s] + first - 1));
      });
    }
  }

  void write_json() const {
    output.add(R"({{"states":[{}],"sequences":[)", fmt::join(states, ","));
    for (std::size_t s = 0; s + 1 < data.starts.size(); ++s) {
      output.add(R"({}{{"name":{},)", s > 0 ? "," : "", output.quoted(name_at(data, s)));
      if (!decode.posterior) output.add(R"("log_probability":{},)", paths.log_probabilities[s]);
      output.add(R"("{}":[)", decode.segments ? "segments" : "path");
      for_each_row(s, [&](std::size_t first, std::size_t last, const std::string& state) {
        if (first > 1) output.add(",");
        decode.segments ? output.add(R"({{"first":{},"last":{},"state":{}}})", first, last, state)
                        : output.add("{}", state);
      });
      if (decode.marginals) output.add(R"(],"marginals":[)");
      for (std::size_t t = data.starts[s]; decode.marginals && t < data.starts[s + 1]; ++t)
        output.add("{}[{}]", t > data.starts[s] ? "," : "", marginals_at(t));
      output.add("]}}");
    }
    output.add("]}}\n");
  }
};

}  // namespace

void run(const HmmScore& score, const HmmCommon& common) {
  const Hmm model = read_hmm(score.model);
  const HmmData data = read_observations(score.data, model, score.read);
  const std::vector<double> scores =
      log_likelihoods(model.parameters, data.view(), {.threads = common.threads});
  TextOutput output("-", common.json);
  const double total = std::accumulate(scores.begin(), scores.end(), 0.0);
  common.json ? output.add(R"({{"log_likelihood":{},"sequences":[)", json_number(total))
              : output.add("sequence,length,log_likelihood\n");
  for (std::size_t s = 0; s < scores.size(); ++s) {
    const std::string name = output.quoted(name_at(data, s));
    const std::size_t length = data.starts[s + 1] - data.starts[s];
    common.json ? output.add(R"({}{{"name":{},"length":{},"log_likelihood":{}}})", s > 0 ? "," : "",
                             name, length, json_number(scores[s]))
                : output.add("{},{},{:.6f}\n", name, length, scores[s]);
  }
  if (common.json) output.add("]}}\n");
  output.commit();
}

void run(const HmmDecode& decode, const HmmCommon& common) {
  protect_inputs(decode.output, {decode.model, decode.data});
  const Hmm model = read_hmm(decode.model);
  TextOutput output(decode.output, common.json);
  const HmmData data = read_observations(decode.data, model, decode.read);
  const HmmParameters& hmm = model.parameters;
  const HmmRunOptions options{.threads = common.threads};
  Decoding decoding{decode, data, output, output.quoted(model.states)};
  decoding.paths = decode.posterior ? HmmPaths{posterior_decode(hmm, data.view(), options)}
                                    : viterbi(hmm, data.view(), options);
  if (decode.marginals) decoding.marginals = posteriors(hmm, data.view(), options).probabilities;
  common.json ? decoding.write_json() : decoding.write_csv(model);
  output.commit();
}

}  // namespace sepset::cli
