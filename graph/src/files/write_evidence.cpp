#include <fmt/core.h>

#include "files/text_writer.hpp"
#include "sepset/graph/files/evidence_file.hpp"
#include "sepset/graph/files/json.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

void append_uai_sample(const Evidence& evidence, std::string& text) {
  if (!evidence.likelihoods.empty()) throw Error("UAI cannot hold soft evidence. Write JSON.");
  append_integer(evidence.observations.size(), text);
  for (const auto& [variable, state] : evidence.observations) {
    text += fmt::format(" {} {}", variable, state);
  }
  text += '\n';
}

// Throws unless the name would be read back from a line.
std::string line_part(const std::string& name, std::string_view excluded) {
  if (name == trim(name) && name.find_first_of("\n\r") == std::string::npos &&
      name.find_first_of(excluded) == std::string::npos) {
    return name;
  }
  throw Error(fmt::format("NAME=STATE cannot hold the name {}. Write JSON.", in_quotes(name)));
}

void append_lines(const Evidence& evidence, const NamedGraph& named, std::string& text) {
  if (!evidence.likelihoods.empty()) throw Error("soft evidence is written only as JSON.");
  for (const auto& [variable, state] : evidence.observations) {
    text += fmt::format("{}={}\n", line_part(named.name(variable), "=#[{/"),
                        line_part(named.name(variable, state), ""));
  }
}

void append_json_sample(const Evidence& evidence, const NamedGraph& named, std::string& text) {
  const auto append_key = [&](Variable variable) {
    json::append_string(named.name(variable), text += text.ends_with('{') ? "\n  " : ",\n  ");
    text += ": ";
  };
  text += '{';
  for (const auto& [variable, state] : evidence.observations) {
    append_key(variable);
    json::append_string(named.name(variable, state), text);
  }
  for (const auto& [variable, log_likelihoods] : evidence.likelihoods) {
    append_key(variable);
    json::append_table(log_likelihoods, log_likelihoods.size(), text += '{');
    text += '}';
  }
  text += "\n}";
}

}  // namespace

void write_evidence(std::span<const Evidence> samples, const NamedGraph& named,
                    const std::filesystem::path& path, EvidenceFormat format) {
  for (const Evidence& sample : samples) check_evidence(named.graph, sample);
  const bool is_single = samples.size() == 1;
  if (!is_single && (format == EvidenceFormat::uai || format == EvidenceFormat::lines)) {
    throw Error(fmt::format("the format {} holds one sample, not {}. Write uai-samples or JSON.",
                            name_of(format), samples.size()));
  }
  std::string text;
  if (format == EvidenceFormat::lines) {
    append_lines(samples.front(), named, text);
  } else if (format == EvidenceFormat::json) {
    append_list(samples, ", ", text += is_single ? "" : "[",
                [&](const Evidence& sample) { append_json_sample(sample, named, text); });
    text += is_single ? "\n" : "]\n";
  } else {
    if (format == EvidenceFormat::uai_samples) text = fmt::format("{}\n", samples.size());
    for (const Evidence& sample : samples) append_uai_sample(sample, text);
  }
  write_text(path, text);
}

void write_query(std::span<const Variable> query, const std::filesystem::path& path) {
  std::string text = std::to_string(query.size());
  for (const Variable variable : query) append_integer(variable, text += ' ');
  write_text(path, text + '\n');
}

}  // namespace sepset
