#include <algorithm>

#include "hmm/commands.hpp"
#include "hmm/text_output.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/learning/hmm/sampler.hpp"

namespace sepset::cli {
namespace {

struct Sampling {
  const HmmSample& sample;
  const Hmm& model;
  TextOutput& output;
  HmmSampler sampler{model.parameters, sample.seed};
  std::vector<std::string> symbols = output.quoted(model.symbols);
  std::vector<std::string> states = output.quoted(model.states);

  // Calls visit(sequence from 1, whether it begins, whether it ends, draw).
  void for_each_draw(auto visit) {
    for (std::size_t s = 1; s <= sample.sequences; ++s) {
      sampler.restart();
      for (std::size_t t = 1; t <= sample.length; ++t)
        visit(s, t == 1, t == sample.length, sampler.next());
    }
  }

  void write_lines() {
    for_each_draw([&](std::size_t /*s*/, bool /*begins*/, bool ends, const HmmDraw& draw) {
      output.add("{}{}", model.symbols[draw.symbol], ends ? '\n' : ' ');
    });
  }

  void write_fasta() {
    std::size_t column = 0;
    for_each_draw([&](std::size_t s, bool begins, bool ends, const HmmDraw& draw) {
      if (begins) output.add(">{}\n", s);
      column = ends ? 0 : (column + 1) % 70;
      output.add("{}{}", model.symbols[draw.symbol], column == 0 ? "\n" : "");
    });
  }

  void write_header(std::size_t dimensions) {
    std::vector<std::string> columns = output.quoted(model.columns);
    if (columns.empty() && dimensions == 0) columns = {"symbol"};
    while (columns.size() < dimensions) columns.push_back(fmt::format("x{}", columns.size() + 1));
    output.add("sequence,{}{}\n", fmt::join(columns, ","), sample.with_states ? ",state" : "");
  }

  void write_csv() {
    for_each_draw([&](std::size_t s, bool begins, bool /*ends*/, const HmmDraw& draw) {
      if (s == 1 && begins) write_header(draw.values.size());
      symbols.empty() ? output.add("{},{}", s, fmt::join(draw.values, ","))
                      : output.add("{},{}", s, symbols[draw.symbol]);
      sample.with_states ? output.add(",{}\n", states[draw.state]) : output.add("\n");
    });
  }

  void write_json() {
    output.add(R"({{"sequences":[)");
    for_each_draw([&](std::size_t s, bool begins, bool ends, const HmmDraw& draw) {
      output.add(R"({}{{"state":{},)", !begins ? "," : s > 1 ? ",[" : "[", states[draw.state]);
      symbols.empty() ? output.add(R"("values":[{}]}})", fmt::join(draw.values, ","))
                      : output.add(R"("symbol":{}}})", symbols[draw.symbol]);
      if (ends) output.add("]");
    });
    output.add("]}}\n");
  }
};

}  // namespace

// The format is one that the other commands would read from a file of that name.
void run(const HmmSample& sample, const HmmCommon& common) {
  protect_inputs(sample.output, {sample.model});
  const Hmm model = read_hmm(sample.model);
  TextOutput output(sample.output, common.json);
  Sampling sampling{sample, model, output};
  const auto all_symbols = [&](auto test) {
    return !model.symbols.empty() && !sample.with_states &&
           std::ranges::all_of(model.symbols, test);
  };
  const auto is_word = [](const auto& name) { return name.find_first_of(" \t\r\n") == name.npos; };
  const auto is_letter = [](const auto& name) {
    return name.size() == 1 && name >= "A" && name <= "Z";
  };
  const std::optional<ObservationFormat> format = format_by_name(sample.output);
  if (common.json) {
    sampling.write_json();
  } else if (format == ObservationFormat::fasta) {
    if (!all_symbols(is_letter))
      throw Error(
          "FASTA holds only symbols that are capital letters, and no states. Write a .csv.");
    sampling.write_fasta();
  } else {
    !format&& all_symbols(is_word) ? sampling.write_lines() : sampling.write_csv();
  }
  output.commit();
}

}  // namespace sepset::cli
