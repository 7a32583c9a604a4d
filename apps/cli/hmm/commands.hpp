#pragma once

#include <string>

#include "output.hpp"
#include "sepset/models/sequence/hmm/data.hpp"

// Each command is a struct of its arguments and a function. options.cpp fills the structs.
namespace sepset::cli {

struct HmmCommon {
  std::size_t threads = 0;
  bool quiet = false;
  bool json = false;
};

struct HmmInput {
  std::string data = "-";
  ObservationOptions read;
};

struct HmmFit : HmmInput {
  std::string output;
  std::string starting_values;
  std::optional<std::size_t> states;
  std::optional<EmissionKind> emissions;
  std::optional<Covariance> covariance;
  std::optional<std::size_t> components;
  BaumWelchOptions options;
};

struct HmmScore : HmmInput {
  std::string model;
};

struct HmmDecode : HmmInput {
  std::string model;
  std::string output = "-";
  bool posterior = false;
  bool marginals = false;
  bool segments = false;
};

struct HmmSample {
  std::string model;
  std::string output = "-";
  std::size_t length = 100;
  std::size_t sequences = 1;
  std::uint64_t seed = 0;
  bool with_states = false;
};

void run(const HmmFit& fit, const HmmCommon& common);
void run(const HmmScore& score, const HmmCommon& common);
void run(const HmmDecode& decode, const HmmCommon& common);
void run(const HmmSample& sample, const HmmCommon& common);

}  // namespace sepset::cli
