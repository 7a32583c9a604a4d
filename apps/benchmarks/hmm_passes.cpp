// Times the library's HMM calls for hmm.py, and prints the least times and the answers as JSON.
//
//   hmm_passes MODEL DATA THREADS ITERATIONS

#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <numeric>

#include "sepset/learning/hmm/queries.hpp"
#include "sepset/models/sequence/hmm/data.hpp"

namespace {

using Clock = std::chrono::steady_clock;

// `call` gives log probabilities, whose sum is printed.
void time_call(std::string_view name, const std::function<std::vector<double>()>& call) {
  constexpr int repeats = 5;
  std::chrono::duration<double> least = std::chrono::hours(1);
  std::vector<double> answers;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const auto start = Clock::now();
    answers = call();
    least = std::min<std::chrono::duration<double>>(least, Clock::now() - start);
  }
  fmt::print(R"({{"call": "{}", "seconds": {}, "answer": {}}})"
             "\n",
             name, least.count(), std::accumulate(answers.begin(), answers.end(), 0.0));
}

void measure(const std::vector<std::string>& arguments) {
  using namespace sepset;
  const Hmm model = read_hmm(arguments.at(1));
  const HmmData data = read_observations(arguments.at(2), model);
  const std::size_t threads = std::stoul(arguments.at(3));
  const BaumWelchOptions options{
      .max_iterations = std::stoul(arguments.at(4)), .tolerance = 0, .threads = threads};
  const HmmParameters& hmm = model.parameters;
  time_call("fit",
            [&] { return std::vector{baum_welch(hmm, data.view(), options).log_likelihood}; });
  time_call("score", [&] { return log_likelihoods(hmm, data.view(), {threads}); });
  time_call("viterbi", [&] { return viterbi(hmm, data.view(), {threads}).log_probabilities; });
}

}  // namespace

int main(int argc, char** argv) try {
  measure({argv, argv + argc});
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "hmm_passes: %s\n", error.what()));
  return 1;
}
