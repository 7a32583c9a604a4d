#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <memory>

#include "samples/sample_table.hpp"
#include "sepset/graph/support/csv.hpp"

namespace sepset {
namespace {

std::string_view clean(std::string_view text) { return without_formula_guard(trim(text)); }

// A table with gaps often comes back from a program with 1.0 for 1.
std::string plain_number(std::string_view text) {
  const std::optional<double> number = parse_real(text);
  constexpr double exact = 1e15;
  return number && std::abs(*number) < exact ? fmt::format("{}", *number + 0.0) : std::string(text);
}

InputError error_at(const TableHead& head, const TextColumn& column, std::size_t text,
                    std::string_view cause) {
  return {head.rest.file, column.first_lines[text], cause};
}

// Without letter case, Unicode's variant forms or a final full stop.
std::string folded(std::string_view text) {
  const std::string bare(text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0)));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> bytes(
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(bare.c_str())), &std::free);
  return bytes ? reinterpret_cast<const char*>(bytes.get()) : bare;
}

void check_spellings(const TableHead& head, const TextColumn& column) {
  std::map<std::string, std::string_view> spellings;
  for (std::size_t id = 0; id < column.texts.size(); ++id) {
    const std::string_view text = clean(column.texts[id]);
    if (means_missing(text) || parse_real(text)) continue;
    const std::string_view first = spellings.emplace(folded(text), text).first->second;
    if (first == text) continue;
    throw error_at(
        head, column, id,
        fmt::format("column {} has both {} and {}. Spell them alike or, if they are "
                    "different states, use --similar-names.",
                    in_quotes(head.names[column.place]), in_quotes(first), in_quotes(text)));
  }
}

}  // namespace

InputError too_many_states(const TableHead& head, const TextColumn& column, std::size_t line,
                           std::size_t limit) {
  return {head.rest.file, line,
          fmt::format("column {} has more than {} different values. Leave out identifiers with "
                      "--ignore, and put measurements in bins; or else raise --max-states.",
                      in_quotes(head.names[column.place]), limit)};
}

StateNames name_states(const TableHead& head, const TextColumn& column,
                       const SampleReadOptions& options) {
  if (!options.similar_names) check_spellings(head, column);
  using Key = std::pair<double, std::string>;
  std::map<Key, std::vector<std::size_t>> texts_of;
  for (std::size_t id = 0; id < column.texts.size(); ++id) {
    const std::string_view text = clean(column.texts[id]);
    if (!means_missing(text))
      texts_of[{parse_real(text).value_or(-forbidden), plain_number(text)}].push_back(id);
  }
  if (texts_of.size() > options.max_states)
    throw too_many_states(head, column, column.first_lines.back(), options.max_states);
  if (texts_of.empty()) {
    throw head.error(fmt::format("column {} has no values. Leave it out with --ignore.",
                                 in_quotes(head.names[column.place])));
  }
  StateNames result{.states = std::vector(column.texts.size(), Samples::missing)};
  for (const auto& [key, ids] : texts_of) {
    for (const std::size_t id : ids) result.states[id] = result.names.size();
    const std::string_view first = clean(column.texts[ids[0]]);
    result.names.emplace_back(first.find('.') == std::string::npos ? first : key.second);
  }
  return result;
}

StateNames match_states(const TableHead& head, const TextColumn& column, const NamedGraph& named,
                        Variable variable) {
  StateNames result;
  StringTable exact;
  std::multimap<std::string, State> alike;
  for (State state = 0; state < named.graph.num_states(variable); ++state) {
    const std::string& name = result.names.emplace_back(named.name(variable, state));
    exact.intern(name);
    alike.emplace(ascii_lower(plain_number(trim(name))), state);
  }
  for (std::size_t id = 0; id < column.texts.size(); ++id) {
    const std::string_view text = clean(column.texts[id]);
    const std::string loose = ascii_lower(plain_number(text));
    State state = exact.find(text);
    if (state == StringTable::missing && alike.count(loose) == 1) state = alike.find(loose)->second;
    try {
      if (state == StringTable::missing)
        state = means_missing(text) ? Samples::missing : named.state(variable, text);
    } catch (const Error& error) {
      throw error_at(head, column, id, error.what());
    }
    result.states.push_back(static_cast<Samples::Cell>(state));
  }
  return result;
}

}  // namespace sepset
