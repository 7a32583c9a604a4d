#include "sepset/graph/files/graph_file.hpp"

#include <fmt/core.h>

#include <array>

#include "files/formats.hpp"
#include "files/tables.hpp"
#include "sepset/graph/support/enum_names.hpp"

namespace sepset {
namespace {

std::optional<GraphFormat> format_of_first_word(Scanner& scanner) {
  static constexpr Syntax any_syntax{
      .delimiters = Delimiters("#{(\""), .hash_comments = true, .slash_comments = true};
  scanner.use(any_syntax);
  const char first = scanner.peek();
  const std::string word = ascii_lower(scanner.peek_word());
  scanner.use(plain_syntax);
  if (first == '{') return GraphFormat::json;
  if (word == "markov" || word == "bayes") return GraphFormat::uai;
  if (word == "network" || word == "variable" || word == "probability") return GraphFormat::bif;
  if (parse_integer(word)) return GraphFormat::fg;
  return std::nullopt;
}

GraphFormat choose_format(Scanner& scanner, std::optional<GraphFormat> named) {
  const std::optional<GraphFormat> seen = format_of_first_word(scanner);
  if (scanner.at_end()) throw scanner.error_at(0, "the file holds no graph.");
  if (named && seen && named != seen) {
    throw scanner.expected(fmt::format("a graph in the format {}", name_of(*named)),
                           fmt::format("If it is {0}, use --format {0}.", name_of(*seen)));
  }
  if (named) return *named;
  if (seen) return *seen;
  throw scanner.expected("a graph in UAI, BIF, libDAI's .fg or JSON");
}

GraphFormat output_format(const std::filesystem::path& path) {
  if (const auto format = graph_format_of(path)) return *format;
  if (is_standard_output(path)) return GraphFormat::json;
  throw Error(fmt::format("{}: end the name in .uai, .bif, .fg or .json, or name the format.",
                          path.string()));
}

void check_names(const NamedGraph& named) {
  const std::size_t count = named.graph.num_variables();
  for (const std::size_t size : {named.variable_names.size(), named.state_names.size()}) {
    if (size == 0 || size == count) continue;
    throw Error(fmt::format("the graph has {} variables, but names for {}.", count, size));
  }
  static_cast<void>(VariableIndex(named));
  for (Variable v = 0; v < named.state_names.size(); ++v) {
    const auto& states = named.state_names[v];
    if (!states.empty() && states.size() != named.graph.num_states(v)) {
      throw Error(fmt::format("variable {} has {} states, but names for {}.",
                              in_quotes(named.name(v)), named.graph.num_states(v), states.size()));
    }
    check_distinct_states(named.name(v), states);
  }
}

}  // namespace

std::string_view name_of(GraphFormat format) {
  constexpr std::array names = {"uai", "bif", "fg", "json"};
  return names[static_cast<std::size_t>(format)];
}

std::optional<GraphFormat> graph_format_of(const std::filesystem::path& path) {
  const std::string extension =
      ascii_lower((has_gzip_name(path) ? path.stem() : path).extension().string());
  for (const std::string& name : enum_names(GraphFormat::json)) {
    if (extension == "." + name) return enum_named(name, GraphFormat::json);
  }
  return std::nullopt;
}

NamedGraph read_graph(const std::filesystem::path& path, const GraphReadOptions& options) {
  Scanner scanner(path, options.encoding);
  const GraphFormat format =
      choose_format(scanner, options.format ? options.format : graph_format_of(path));
  if (format == GraphFormat::uai) return read_uai(scanner, options.threads);
  if (format == GraphFormat::bif) return read_bif(scanner);
  return format == GraphFormat::fg ? read_fg(scanner) : read_json(scanner);
}

std::vector<std::string> write_graph(const NamedGraph& named, const std::filesystem::path& path,
                                     const GraphWriteOptions& options) {
  constexpr std::array writers = {write_uai, write_bif, write_fg, write_json};
  const GraphFormat format = options.format ? *options.format : output_format(path);
  check_names(named);
  TextWriter writer(path, options.threads);
  Changes changes = writers[static_cast<std::size_t>(format)](named, writer);
  writer.commit();
  return changes;
}

}  // namespace sepset
