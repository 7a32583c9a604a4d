// Chooses the columns, and turns their texts into states.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "samples/sample_table.hpp"
#include "sepset/graph/support/csv.hpp"
#include "sepset/graph/support/thread_pool.hpp"

namespace sepset {
namespace {

bool is_among(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, ascii_lower(trim(name))) != words.end();
}

class SampleReader {
 public:
  SampleReader(const std::filesystem::path& path, const NamedGraph* named,
               const SampleReadOptions& options)
      : named_(named),
        options_(options),
        reader_(path, options.encoding),
        head_(read_head(reader_, options)),
        is_taken_(head_.names.size()) {}

  NamedSamples read() {
    for (const std::string& name : options_.ignored_columns) is_taken_[column_named(name)] = true;
    const std::string& weights = options_.weight_column;
    if (!weights.empty() && weights != "none") take_weights(column_named(weights));
    if (named_ != nullptr) match_columns(*named_);
    if (weights.empty()) find_weights();
    take_other_columns();
    if (table_.columns.empty()) throw head_.error("there is no column for a variable.");
    read_rows(reader_, head_, options_, table_);
    check_rows();
    convert();
    if (named_ != nullptr) check_allowed(*named_);
    find_first_gap();
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::size_t column_named(const std::string& name) const {
    const std::size_t place = head_.find(name);
    if (place == no_column)
      throw head_.error(fmt::format("there is no column {}.", in_quotes(name)));
    return place;
  }

  void take_weights(std::size_t place) {
    table_.weight_place = place;
    is_taken_[place] = true;
  }

  // Other spellings and missing cells add to the texts, but not to the states.
  void take_variable(std::size_t place, std::size_t states) {
    const std::size_t most = std::min<std::size_t>(states, Samples::missing);
    table_.columns.push_back({place, std::min<std::size_t>(2 * most + 20, Samples::missing)});
    is_taken_[place] = true;
    result_.variable_names.push_back(head_.names[place]);
  }

  [[nodiscard]] std::vector<std::size_t> free_places() const {
    std::vector<std::size_t> places;
    for (std::size_t c = 0; c < is_taken_.size(); ++c) {
      const bool is_index = c == 0 && head_.names[c].empty();  // As pandas and R write one.
      if (!is_taken_[c] && !is_index) places.push_back(c);
    }
    return places;
  }

  void match_columns(const NamedGraph& named) {
    const std::size_t count = named.graph.num_variables();
    StringTable names;
    std::vector<std::size_t> places;
    for (const std::size_t place : free_places()) {
      if (names.intern(head_.names[place]) == places.size()) places.push_back(place);
    }
    const bool has_no_names = named.variable_names.empty() && head_.find("0") == no_column;
    const bool by_order = !head_.has_header || has_no_names;
    if (by_order && places.size() != count) {
      throw head_.error(fmt::format(
          "there are {} columns for the graph's {} variables, and no names to match them by.",
          places.size(), count));
    }
    for (Variable v = 0; v < count; ++v) {
      const StringTable::Id id = by_order ? v : names.find(named.name(v));
      const std::size_t place = id != StringTable::missing ? places[id] : head_.find(named.name(v));
      if (place == no_column || is_taken_[place]) {
        throw head_.error(
            fmt::format("the graph's variable {} has no column.", in_quotes(named.name(v))));
      }
      take_variable(place, std::max(named.graph.num_states(v), options_.max_states));
    }
  }

  void find_weights() {
    for (const std::size_t place : free_places()) {
      const std::string& name = head_.names[place];
      if (!is_among(name, {"weight", "weights", "count", "counts", "freq", "frequency"}) ||
          place >= head_.first_row.size() || !parse_real(head_.first_row[place])) {
        continue;
      }
      if (named_ == nullptr || table_.weight_place != no_column) {
        throw head_.error(fmt::format(
            "column {0} may be a variable or the rows' weights. Say --weight-column {0} or "
            "--weight-column none.",
            in_quotes(name)));
      }
      take_weights(place);
    }
  }

  void take_other_columns() {
    for (const std::size_t place : free_places()) {
      const bool is_empty = place >= head_.first_row.size() || head_.first_row[place].empty();
      if (head_.names[place].empty() && is_empty) continue;
      if (named_ != nullptr) {
        result_.unused_columns.push_back(head_.names[place]);
      } else if (head_.names[place].empty()) {
        throw head_.error(fmt::format("column {} has no name in the header.", place + 1));
      } else {
        take_variable(place, options_.max_states);
      }
    }
  }

  // Refuses what would be read without complaint, but is hardly what was meant.
  void check_rows() const {
    const auto is_own_value = [&](const TextColumn& column) {
      return column.texts.find(head_.names[column.place]) != StringTable::missing;
    };
    const bool is_numbered = head_.find("0") <= 1 && head_.find("1") == head_.find("0") + 1;
    if (!options_.header && !is_numbered && std::ranges::all_of(table_.columns, is_own_value)) {
      throw head_.error(
          "each of these names is also a value in its column. Remove any repeat of the header, or "
          "say --header or --no-header.");
    }
    const TextColumn& first = table_.columns[0];
    if (first.first_lines.back() == table_.lines.back() && named_ == nullptr &&
        is_among(first.texts[first.texts.size() - 1], {"total", "sum", "totals"})) {
      throw InputError(head_.rest.file, table_.lines.back(), "this looks like a total. Remove it.");
    }
    const double total = std::reduce(table_.weights.begin(), table_.weights.end());
    if (total < 1.5 && table_.weight_place != no_column) {
      throw head_.error(fmt::format(
          "the weights sum to {:.3g}, but they count samples. Multiply shares by their number.",
          total));
    }
  }

  void check_not_identifier(const TextColumn& column, std::size_t states) const {
    constexpr std::size_t beyond_chance = 12;
    if (states < std::max(table_.lines.size(), beyond_chance) || table_.weight_place != no_column)
      return;
    throw head_.error(fmt::format("column {} differs in every row. Leave it out with --ignore.",
                                  in_quotes(head_.names[column.place])));
  }

  void convert() {
    std::vector<std::vector<Samples::Cell>> states;
    for (Variable v = 0; v < table_.columns.size(); ++v) {
      TextColumn& column = table_.columns[v];
      StateNames names = named_ != nullptr ? match_states(head_, column, *named_, v)
                                           : name_states(head_, column, options_);
      if (named_ == nullptr) check_not_identifier(column, names.names.size());
      result_.samples.columns.push_back({names.names.size(), std::move(column.cells)});
      result_.state_names.push_back(std::move(names.names));
      states.push_back(std::move(names.states));
    }
    ThreadPool(options_.threads).for_each(states.size(), [&](std::size_t v) {
      for (Samples::Cell& cell : result_.samples.columns[v].cells) cell = states[v][cell];
    });
    result_.samples.weights = std::move(table_.weights);
  }

  void find_first_gap() {
    const Samples& samples = result_.samples;
    const std::vector<std::uint8_t> has_gap = samples.gaps();
    for (std::size_t row = 0; row < has_gap.size(); ++row) {
      if (has_gap[row] == 0 || samples.weights[row] == 0) continue;
      std::size_t v = 0;
      while (samples.columns[v].cells[row] != Samples::missing) ++v;
      result_.first_gap = fmt::format("{}:{}: column {}", head_.rest.file, table_.lines[row],
                                      in_quotes(result_.variable_names[v]));
      return;
    }
  }

  void check_allowed(const NamedGraph& named) const {
    const Samples& samples = result_.samples;
    for (std::size_t f = 0; f < named.graph.num_factors(); ++f) {
      const auto [scope, table] = named.graph.factor(f);
      if (std::ranges::find(table, forbidden) == table.end()) continue;
      for (std::size_t row = 0; row < samples.num_rows(); ++row) {
        const std::optional<std::size_t> entry = samples.entry(scope, row);
        if (!entry || table[*entry] != forbidden || samples.weights[row] == 0) continue;
        std::string states;
        for (const Variable v : scope)
          states +=
              fmt::format(" {}={}", named.name(v), named.name(v, samples.columns[v].cells[row]));
        throw InputError(head_.rest.file, table_.lines[row],
                         fmt::format("the graph's factor {} forbids{}.", f, printable(states)));
      }
    }
  }

  const NamedGraph* named_;
  const SampleReadOptions& options_;
  TextReader reader_;
  TableHead head_;
  std::vector<bool> is_taken_;
  TextTable table_;
  NamedSamples result_;
};

}  // namespace

NamedSamples read_samples(const std::filesystem::path& path, const SampleReadOptions& options) {
  return SampleReader(path, nullptr, options).read();
}

NamedSamples read_samples(const std::filesystem::path& path, const NamedGraph& named,
                          const SampleReadOptions& options) {
  return SampleReader(path, &named, options).read();
}

}  // namespace sepset
