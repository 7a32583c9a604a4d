#pragma once

#include "sepset/models/study/graph_study.hpp"

// The parts of a study: their settings as columns, and the checks on them.
namespace sepset {

[[nodiscard]] bool has_sides(Shape shape);
[[nodiscard]] bool has_degree(Shape shape);
[[nodiscard]] bool has_probability(Shape shape);

[[nodiscard]] FactorGraph draw(GeneratedGraph graph, std::uint64_t seed);

// `graph` is the family or the file. The other keys are those of the study file.
[[nodiscard]] Record settings_of(const StudyGraph& graph);
[[nodiscard]] Record settings_of(const StudyMethod& method);

// A different one for each.
[[nodiscard]] std::vector<std::string> names_of(const std::vector<StudyMethod>& methods);

// "size 4, coupling 0.5". What is missing is left out.
[[nodiscard]] std::string in_words(const Record& settings);

// The keys in which some of the records differ.
[[nodiscard]] std::vector<std::string> varying_keys(const std::vector<Record>& records);
[[nodiscard]] Record with_keys(const Record& record, const std::vector<std::string>& keys);

// On one thread, and without the evidence and the seed.
[[nodiscard]] InferOptions options_of(const StudyMethod& method, const GraphStudy& study);

// Each throws if no run could succeed.
void check_task(Task task);
void check_graph(const GeneratedGraph& graph);
void check_method(const StudyMethod& method, const GraphStudy& study);
void check_size(double graphs, double seeds, double methods);
void check_study(const GraphStudy& study);

}  // namespace sepset
