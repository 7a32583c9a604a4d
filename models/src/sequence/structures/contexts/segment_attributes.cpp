#include "structures/contexts/segment_attributes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace sepset {
namespace {

// Which of a source's cells a place covers, for the segment of the tokens from `begin` to `end`.
std::pair<std::size_t, std::size_t> cells_at(SegmentReader::Place place, std::size_t begin,
                                             std::size_t end) {
  const std::array firsts = {end - begin, begin, begin + 1, begin + 1, end, end + 1};
  const std::size_t first = firsts[static_cast<std::size_t>(place)];
  return {first, (place == SegmentReader::Place::all ? end : first) + 1};
}

}  // namespace

SegmentReader::SegmentReader(std::span<const std::size_t> columns) {
  using enum Place;
  const auto add_source = [&](std::string name, std::size_t column, TextFunction function) {
    sources_.push_back({std::move(name), column, std::move(function)});
    return sources_.size() - 1;
  };
  add_rule({{add_source("", 0, nullptr), length}});
  if (columns.empty()) return;
  const std::size_t word = add_source("lower", columns[0], make_text_function("lower", {}));
  const std::size_t shape = add_source("shape", columns[0], make_text_function("shape", "1"));
  add_rule({{word, all}});
  add_rule({{shape, all}});
  add_rule({{word, first}, {word, last}});
  add_rule({{word, before}, {word, after}});
  add_rule({{word, before}, {word, last}});
  add_rule({{word, first}, {word, after}});
  add_rule({{word, before}, {shape, all}});
  add_rule({{shape, all}, {word, after}});
  for (const std::size_t column : columns.subspan(1)) {
    const std::size_t tag = add_source(fmt::format("column{}", column), column, nullptr);
    add_rule({{tag, all}});
    add_rule({{tag, before}, {tag, all}});
    add_rule({{tag, all}, {tag, after}});
    add_rule({{tag, before}, {tag, all}, {tag, after}});
    add_rule({{tag, first}, {tag, last}});
    add_rule({{tag, before}, {tag, after}});
    add_rule({{word, first}, {tag, last}});
    add_rule({{tag, first}, {word, last}});
    add_rule({{word, before}, {tag, all}});
    add_rule({{tag, all}, {word, after}});
    add_rule({{tag, before}, {word, last}});
    add_rule({{word, first}, {tag, after}});
  }
}

void SegmentReader::add_rule(std::initializer_list<Part> parts) {
  constexpr std::array places = {"length", "[before]", "[first]", "[all]", "[last]", "[after]"};
  std::string name;
  for (const auto [source, place] : parts) {
    name += fmt::format("{}{}{}", name.empty() ? "" : "/", sources_[source].name,
                        places.at(static_cast<std::size_t>(place)));
    if (std::ranges::count(sources_[source].places, place) == 0)
      sources_[source].places.push_back(place);
  }
  name += ':';
  rules_.push_back({name, Fingerprint(name), parts});
}

void SegmentReader::read(const Corpus& corpus, std::size_t sequence) {
  const std::size_t first = corpus.starts[sequence];
  const std::size_t length = corpus.starts[sequence + 1] - first;
  for (Source& numbers = sources_[0]; numbers.cells.size() <= length;) {
    numbers.cells.push_back(fmt::format(" {}", numbers.cells.size()));
    numbers.prints.emplace_back(numbers.cells.back());
  }
  for (Source& source : std::span(sources_).subspan(1)) {
    source.cells.resize(length + 2);
    source.cells.front() = std::string(" _B-1");
    source.cells.back() = std::string(" _B+1");
    for (std::size_t t = 0; t < length; ++t) {
      const std::string_view cell = corpus.columns[source.column][first + t];
      std::string& text = source.cells[t + 1].assign(1, ' ');
      if (source.function) {
        source.function(cell, text);
      } else {
        text += cell;
      }
    }
    source.prints.clear();
    for (const std::string& text : source.cells) source.prints.emplace_back(text);
  }
}

void SegmentReader::hash_attributes(std::size_t begin, std::size_t end) {
  for (Source& source : sources_) {
    for (const Place place : source.places) {
      Fingerprint print;
      for (auto [at, stop] = cells_at(place, begin, end); at < stop; ++at)
        print += source.prints[at];
      source.at_place[static_cast<std::size_t>(place)] = print;
    }
  }
  for (const Rule& rule : rules_) {
    Fingerprint print = rule.print;
    for (const auto [source, place] : rule.parts)
      print += sources_[source].at_place[static_cast<std::size_t>(place)];
    hashes_.push_back(print.hash);
  }
}

std::string SegmentReader::spell(const Rule& rule, std::size_t begin, std::size_t end) const {
  std::string name = rule.name;
  for (const auto [source, place] : rule.parts) {
    for (auto [at, stop] = cells_at(place, begin, end); at < stop; ++at)
      name += sources_[source].cells[at];
  }
  return name;
}

void SegmentReader::learn(const Corpus& corpus, const Labelling& labelling,
                          const Segmentation& segments, std::size_t least, StringTable& names) {
  FingerprintMap counts;
  std::size_t current = corpus.num_sequences();
  for_each_segment(segments, labelling, corpus.starts, [&](auto sequence, auto begin, auto end) {
    if (end - begin > segments.longest[segments.types[labelling.labels[begin]]]) return;
    if (std::exchange(current, sequence) != sequence) read(corpus, sequence);
    const std::size_t first = corpus.starts[sequence];
    hashes_.clear();
    hash_attributes(begin - first, end - first);
    for (const std::uint64_t hash : hashes_) counts.prefetch(hash);
    for (std::size_t r = 0; r < rules_.size(); ++r) {
      std::uint32_t& count = counts[hashes_[r]];
      count = count == FingerprintMap::missing ? 1 : count + 1;
      if (count == least) names.intern(spell(rules_[r], begin - first, end - first));
    }
  });
}

void SegmentReader::observe(const Corpus& corpus, std::size_t sequence, std::size_t longest,
                            const FingerprintMap& known, Observations& out) {
  read(corpus, sequence);
  const std::size_t length = corpus.starts[sequence + 1] - corpus.starts[sequence];
  for (std::size_t end = 1; end <= length; ++end) {
    hashes_.clear();
    for (std::size_t size = 1; size <= std::min(longest, end); ++size)
      hash_attributes(end - size, end);
    for (const std::uint64_t hash : hashes_) known.prefetch(hash);
    for (std::size_t size = 1, k = 0; size <= longest; ++size) {
      for (; k < std::min(size * rules_.size(), hashes_.size()); ++k) {
        const std::uint32_t id = known.find(hashes_[k]);
        if (id != FingerprintMap::missing) out.states.ids.push_back(id);
      }
      out.states.starts.push_back(out.states.ids.size());
    }
  }
  out.starts.push_back(out.starts.back() + length * longest);
}

FingerprintMap number_by_fingerprint(const StringTable& names) {
  FingerprintMap numbers(names.size());
  for (std::uint32_t id = 0; id < names.size(); ++id) numbers[Fingerprint(names[id]).hash] = id;
  return numbers;
}

}  // namespace sepset
