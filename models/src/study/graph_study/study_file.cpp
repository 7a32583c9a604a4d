#include <fmt/core.h>

#include "graph_study/design.hpp"
#include "graph_study/sweep.hpp"
#include "jobs.hpp"
#include "sepset/graph/files/evidence_file.hpp"
#include "sepset/graph/files/graph_file.hpp"
#include "sepset/graph/files/json.hpp"
#include "sepset/graph/support/enum_names.hpp"

namespace sepset {
namespace {

constexpr auto study_keys = std::to_array<std::string_view>(
    {"title", "task", "graphs", "methods", "seeds", "time_limit", "exact_time_limit", "memory"});
constexpr auto graph_keys = std::to_array<std::string_view>(
    {"file", "evidence", "family", "size", "columns", "degree", "probability", "potentials",
     "states", "interaction", "coupling", "field"});
constexpr auto method_keys = std::to_array<std::string_view>(
    {"method", "name", "max_iterations", "tolerance", "schedule", "damping", "max_table", "scheme",
     "chains", "sweeps", "burn_in", "thinning", "samples", "time_limit"});

double seconds_of(const std::string& text) {
  const double seconds = real_of(text);
  require_range("the seconds", seconds, 1e-6, 1e9);
  return seconds;
}

void set(GraphStudy& study, std::string_view key, const std::string& text) {
  if (key == "title") study.title = text;
  if (key == "time_limit") study.time_limit = seconds_of(text);
  if (key == "exact_time_limit") study.exact_time_limit = seconds_of(text);
  if (key == "seeds") study.repeats = count_of(text);
  if (key == "task") study.task = enum_named(text, Task::map);
  if (key == "memory") {
    study.memory = parse_bytes(text).value_or(0);
    if (study.memory == 0) throw Error(in_quotes(text) + " is not a size such as 512M or 1.5G.");
  }
}

void set(GeneratedGraph& graph, std::string_view key, const std::string& text) {
  auto& [topology, potentials] = graph;
  if (key == "evidence") throw Error(R"(it goes with "file", not with "family".)");
  if (key == "family") topology.shape = enum_named(text, Shape::scale_free);
  if (key == "size") topology.size = count_of(text);
  if (key == "columns") topology.columns = count_of(text);
  if (key == "degree") topology.degree = count_of(text, 0);
  if (key == "probability") topology.probability = real_of(text);
  if (key == "potentials") potentials.potential = enum_named(text, Potential::random);
  if (key == "states") potentials.states = count_of(text);
  if (key == "interaction") potentials.interaction = enum_named(text, Interaction::mixed);
  if (key == "coupling") potentials.coupling = real_of(text);
  if (key == "field") potentials.field = real_of(text);
}

void set(StudyMethod& method, std::string_view key, const std::string& text) {
  Tuning& tuning = method.tuning;
  if (key == "method") method.method = enum_named(text, Method::search);
  if (key == "name") method.name = text;
  if (key == "max_iterations") tuning.max_iterations = count_of(text);
  if (key == "tolerance") tuning.tolerance = real_of(text);
  if (key == "schedule") tuning.schedule = enum_named(text, BpSchedule::residual);
  if (key == "damping") tuning.damping = real_of(text);
  if (key == "max_table") tuning.max_table = count_of(text);
  if (key == "scheme") tuning.scheme = enum_named(text, GibbsScheme::trees);
  if (key == "chains") tuning.chains = count_of(text);
  if (key == "sweeps") tuning.sweeps = count_of(text);
  if (key == "burn_in") tuning.burn_in = count_of(text, 0);
  if (key == "thinning") tuning.thinning = count_of(text);
  if (key == "samples") method.samples = count_of(text);
  if (key == "time_limit") method.time_limit = seconds_of(text);
}

void refuse_unused_keys(const Sweep& sweep, Shape shape) {
  const auto refuse_unless = [&](bool is_used, std::string_view key) {
    if (!is_used && sweep.find(key) != nullptr)
      throw Error(fmt::format("a {} graph takes no \"{}\".", name_of(shape), key));
  };
  refuse_unless(has_degree(shape), "degree");
  refuse_unless(has_probability(shape), "probability");
  if (shape == Shape::erdos_renyi && sweep.find("degree") != nullptr &&
      sweep.find("probability") != nullptr) {
    throw Error(R"(an erdos-renyi graph takes "degree" or "probability", not both.)");
  }
}

double combinations(const std::vector<Sweep>& sweeps) {
  double total = 0;
  for (const Sweep& sweep : sweeps) total += sweep.size();
  return total;
}

class StudyReader {
 public:
  explicit StudyReader(const std::filesystem::path& path)
      : scanner_(path, ""), folder_(path.parent_path()), study_{.files = {path.string()}} {
    scanner_.use(json::syntax);
  }

  GraphStudy read() && {
    json::Keys keys(study_keys);
    json::read_object(scanner_, "a study in { }", [&](const std::string& written) {
      const std::string key = plain_key(written);
      keys.meet(key, scanner_);
      read_value(key);
    });
    scanner_.expect_end("A file holds one study.");
    if (graphs_.empty()) throw scanner_.error_at(0, R"("graphs" is missing or empty.)");
    if (methods_.empty()) throw scanner_.error_at(0, R"("methods" is missing or empty.)");
    scanner_.located(
        0, [&] { check_size(combinations(graphs_), study_.repeats, combinations(methods_)); });
    for (const Sweep& sweep : methods_) add_methods(sweep);
    for (const Sweep& sweep : graphs_) add_graphs(sweep);
    scanner_.located(0, [&] { check_study(study_); });
    return std::move(study_);
  }

 private:
  // Calls `step`, and gives the line and the key to its errors.
  void under(std::string_view key, std::size_t line, const auto& step) const {
    try {
      step();
    } catch (const Error& error) {
      throw scanner_.error_at(line, fmt::format("\"{}\": {}", key, error.what()));
    }
  }

  template <class Part>
  Part part_of(const Choices& choices) const {
    Part part;
    for (const Choice& choice : choices)
      under(choice.key, choice.line, [&] { set(part, choice.key, choice.text); });
    return part;
  }

  void read_value(const std::string& key) {
    if (key == "graphs") {
      graphs_ = read_sweeps(scanner_, graph_keys);
    } else if (key == "methods") {
      methods_ = read_sweeps(scanner_, method_keys);
    } else if (key == "seeds" && (scanner_.peek() == '[' || scanner_.peek() == '{')) {
      for (const Choice& seed : read_choices(scanner_, key))
        under(key, seed.line, [&] { study_.seeds.push_back(count_of(seed.text, 0)); });
      study_.repeats = study_.seeds.size();
    } else {
      const std::string text = json::read_name(scanner_, fmt::format("one value for \"{}\"", key));
      under(key, scanner_.line(), [&] { set(study_, key, text); });
    }
  }

  void add_methods(const Sweep& sweep) {
    if (sweep.find("method") == nullptr)
      throw scanner_.error_at(sweep.line, R"(each of the "methods" needs a "method".)");
    for (std::size_t k = 0; k < static_cast<std::size_t>(sweep.size()); ++k) {
      study_.methods.push_back(part_of<StudyMethod>(sweep.combination(k)));
      under("methods", sweep.line, [&] { check_method(study_.methods.back(), study_); });
    }
  }

  void add_graphs(const Sweep& sweep) {
    if (const Choices* files = sweep.find("file")) {
      for (const Choice& file : *files) add_file(file, sweep);
      return;
    }
    if (sweep.find("family") == nullptr)
      throw scanner_.error_at(sweep.line, R"(each of the "graphs" needs a "family" or a "file".)");
    for (std::size_t k = 0; k < static_cast<std::size_t>(sweep.size()); ++k) {
      const auto graph = part_of<GeneratedGraph>(sweep.combination(k));
      under("graphs", sweep.line, [&] {
        refuse_unused_keys(sweep, graph.topology.shape);
        check_graph(graph);
      });
      study_.graphs.emplace_back(graph);
    }
  }

  void add_file(const Choice& file, const Sweep& sweep) {
    for (const Choices& choices : sweep.keys) {
      const auto& [key, text, line] = choices[0];
      if (key != "file" && key != "evidence")
        throw scanner_.error_at(line, fmt::format(R"("{}" does not go with "file".)", key));
    }
    const auto named = std::make_shared<NamedGraph>();
    under(file.key, file.line, [&] { *named = read_graph(input(file)); });
    const std::shared_ptr<const FactorGraph> graph(named, &named->graph);
    const Choices* const evidence = sweep.find("evidence");
    if (evidence == nullptr) {
      study_.graphs.emplace_back(GivenGraph{file.text, graph});
      return;
    }
    for (const Choice& choice : *evidence) {
      std::vector<Evidence> samples;
      under(choice.key, choice.line, [&] { samples = read_evidence(input(choice), *named); });
      for (std::size_t k = 0; k < samples.size(); ++k) {
        const std::string number = samples.size() > 1 ? fmt::format(" #{}", k + 1) : "";
        study_.graphs.emplace_back(GivenGraph{file.text, graph, choice.text + number, samples[k]});
      }
    }
  }

  std::string input(const Choice& choice) {
    return study_.files.emplace_back((folder_ / choice.text).string());
  }

  Scanner scanner_;
  std::filesystem::path folder_;
  GraphStudy study_;
  std::vector<Sweep> graphs_;
  std::vector<Sweep> methods_;
};

}  // namespace

GraphStudy read_study(const std::filesystem::path& path) { return StudyReader(path).read(); }

}  // namespace sepset
