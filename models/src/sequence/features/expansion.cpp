#include "features/expansion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace sepset {
namespace {

using Id = StringTable::Id;

void require_column(const TemplatePlan& plan, const TemplatePlan::Source& source,
                    const Corpus& corpus) {
  const std::size_t column = source.column;
  if (column < corpus.columns.size() && corpus.columns[column].ids.size() == corpus.num_tokens())
    return;
  const ColumnLayout& layout = corpus.layout;
  std::string cause = "which was not read from the data";
  if (layout.format == CorpusFormat::crfsuite) {
    cause = "but the data have ready-made attributes and no columns";
  } else if (column >= layout.num_columns) {
    cause = fmt::format("but the data have {} columns, numbered from 0", layout.num_columns);
  } else if (layout.is_label(column)) {
    cause = "which is the label's";
  }
  throw InputError(plan.file, source.line,
                   fmt::format("the template reads column {}, {}.", column, cause));
}

// Padding number k stands k - reach before the sequence or, from `reach` on, after it.
std::string padding_name(std::size_t k, std::size_t reach) {
  return k < reach ? fmt::format("_B-{}", reach - k) : fmt::format("_B+{}", k - reach + 1);
}

}  // namespace

Expansion::Expansion(const TemplatePlan& plan, const Corpus& corpus)
    : plan_(plan),
      corpus_(corpus),
      reach_(static_cast<std::size_t>(plan.reach)),
      num_places_(corpus.num_tokens() + 2 * reach_ * corpus.num_sequences()),
      cells_(corpus.columns.size()),
      bodies_(plan.bodies.size()) {
  require_memory(static_cast<double>(sizeof(Id)) *
                     (static_cast<double>(num_places_ * plan.bodies.size()) +
                      static_cast<double>(corpus.num_tokens() * plan.lines.size())),
                 "the template's expansion");
  values_.reserve(plan.sources.size());
  for (const auto& source : plan.sources) {
    require_column(plan, source, corpus);
    source.input ? add_function(source) : add_column(source.column);
  }
}

void Expansion::add_column(std::size_t column) {
  const Column& read = corpus_.columns[column];
  Values& values = values_.emplace_back(Values{read.values, std::vector<Id>(read.values.size())});
  std::iota(values.of_cell.begin(), values.of_cell.end(), 0);
  for (std::size_t k = 0; k < 2 * reach_; ++k) {
    values.of_cell.push_back(values.results.intern(padding_name(k, reach_)));
  }
  Buffer<Id>& cells = cells_[column];
  cells.resize(num_places_);
  const auto before = static_cast<Id>(read.values.size());
  for (std::size_t s = 0; s < corpus_.num_sequences(); ++s) {
    Id* const first = cells.data() + first_place(s);
    std::iota(first - reach_, first, before);
    Id* const last = std::copy(read.ids.data() + corpus_.starts[s],
                               read.ids.data() + corpus_.starts[s + 1], first);
    std::iota(last, last + reach_, before + reach_);
  }
}

// Padding passes through every function unchanged.
void Expansion::add_function(const TemplatePlan::Source& source) {
  const Values& input = values_[source.input.value_or(0)];
  const std::size_t first_padding = input.of_cell.size() - 2 * reach_;
  std::vector<Id> known(input.results.size(), StringTable::missing);
  Values output;
  output.of_cell.reserve(input.of_cell.size());
  std::string result;
  for (const Id argument : std::span(input.of_cell).first(first_padding)) {
    if (known[argument] == StringTable::missing) {
      result.clear();
      source.function(input.results[argument], result);
      known[argument] = output.results.intern(result);
    }
    output.of_cell.push_back(known[argument]);
  }
  for (const Id padding : std::span(input.of_cell).subspan(first_padding)) {
    output.of_cell.push_back(output.results.intern(input.results[padding]));
  }
  values_.push_back(std::move(output));
}

void Expansion::resolve(std::size_t body, const BodyLookup& lookup) {
  struct Reader {
    const Id* cells;
    std::ptrdiff_t offset;
    const Values* values;
    std::string_view then;

    [[nodiscard]] Id at(std::ptrdiff_t place) const {
      return values->of_cell[cells[place + offset]];
    }
  };
  const auto& [is_edge, literals, cells] = plan_.bodies[body];
  std::vector<Reader> readers;
  readers.reserve(cells.size());
  double combinations = 1;
  for (std::size_t k = 0; k < cells.size(); ++k) {
    const Values& values = values_[cells[k].source];
    readers.push_back({cells_[plan_.sources[cells[k].source].column].data(), cells[k].offset,
                       &values, literals[k + 1]});
    combinations *= static_cast<double>(values.results.size());
  }
  LookupQueue queue(lookup);
  const auto spell = [&, head = std::string_view(literals[0])](std::ptrdiff_t place) {
    queue.append(head);
    for (const Reader& reader : readers) {
      queue.append(reader.values->results[reader.at(place)]);
      queue.append(reader.then);
    }
    return queue.end_spelling();
  };

  // Where the cells have few combinations, each is spelt out only once.
  constexpr Id unseen = StringTable::missing;
  const bool remembers = combinations <= 16 * static_cast<double>(num_places_);
  Buffer<Id> memory(remembers ? static_cast<std::size_t>(combinations) : 0, unseen);
  const auto recall = [&](std::ptrdiff_t place) {
    std::size_t key = 0;
    for (const Reader& reader : readers)
      key = key * reader.values->results.size() + reader.at(place);
    if (memory[key] == unseen) memory[key] = spell(place);
    return memory[key];
  };

  int lowest = plan_.reach;
  int highest = -plan_.reach;
  for (const auto& line : plan_.lines) {
    if (line.body != body) continue;
    lowest = std::min(lowest, line.shift);
    highest = std::max(highest, line.shift);
  }
  bodies_[body].resize(num_places_);
  Id* const out = bodies_[body].data();
  const auto for_each_place = [&](auto visit) {
    for (std::size_t s = 0; s < corpus_.num_sequences(); ++s) {
      const auto first = static_cast<std::ptrdiff_t>(first_place(s));
      const auto length = static_cast<std::ptrdiff_t>(corpus_.starts[s + 1] - corpus_.starts[s]);
      for (std::ptrdiff_t place = first + lowest; place < first + length + highest; ++place)
        visit(place);
    }
  };
  for_each_place(
      [&](std::ptrdiff_t place) { out[place] = remembers ? recall(place) : spell(place); });
  const std::vector<Id> ids = std::move(queue).finish();
  for_each_place([&](std::ptrdiff_t place) { out[place] = ids[out[place]]; });
}

Attributes Expansion::collect(bool edges, const AttributeDictionary& dictionary,
                              const std::vector<Id>& ready_made) const {
  std::vector<std::size_t> bases = {0};
  for (const auto& family : dictionary.families) bases.push_back(bases.back() + family.size());
  Attributes attributes{.count = bases.back()};
  if (attributes.count == 0) return attributes;
  if (attributes.count >= StringTable::missing)
    throw Error("there are more than 4 billion attributes.");

  struct Reader {
    const Id* bodies;
    std::ptrdiff_t shift;
    Id base;
    Id step;
  };
  std::vector<Reader> readers;
  for (const auto& line : plan_.lines) {
    const auto& family = plan_.families[line.family];
    if (family.is_edge != edges) continue;
    readers.push_back({bodies_[line.body].data(), line.shift,
                       static_cast<Id>(bases[family.index] + line.prefix_index),
                       static_cast<Id>(family.prefixes.size())});
  }
  const Attributes& given = edges ? corpus_.edge_attributes.rows : corpus_.attributes.rows;
  const auto given_base = static_cast<Id>(bases[bases.size() - 2]);
  attributes.starts.resize(corpus_.num_tokens() + 1);
  attributes.ids.resize(corpus_.num_tokens() * readers.size() + given.ids.size());
  if (!given.values.empty()) attributes.values.assign(attributes.ids.size(), 1);

  Id* const ids = attributes.ids.data();
  std::size_t count = 0;
  for (std::size_t s = 0; s < corpus_.num_sequences(); ++s) {
    auto place = static_cast<std::ptrdiff_t>(first_place(s));
    for (std::size_t t = corpus_.starts[s]; t < corpus_.starts[s + 1]; ++t, ++place) {
      for (const Reader& reader : readers) {
        const Id body = reader.bodies[place + reader.shift];
        ids[count] = reader.base + body * reader.step;
        count += body == StringTable::missing ? 0 : 1;
      }
      given.for_each(t, [&](Id id, float value) {
        if (ready_made[id] == StringTable::missing) return;
        if (value != 1) attributes.values[count] = value;
        ids[count++] = given_base + ready_made[id];
      });
      attributes.starts[t + 1] = count;
    }
  }
  attributes.ids.resize(count);
  if (!given.values.empty()) attributes.values.resize(count);
  return attributes;
}

}  // namespace sepset
