#include <fmt/core.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <utility>

#include "features/template_plan.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

constexpr int max_reach = 100;
constexpr std::size_t max_lines = 10000;

// The index of `item`, which is added if it is new.
template <class T>
std::size_t index_of(std::vector<T>& items, const T& item) {
  const auto index = static_cast<std::size_t>(std::ranges::find(items, item) - items.begin());
  if (index == items.size()) items.push_back(item);
  return index;
}

// Reads one line of a template into the plan.
class LineParser {
 public:
  LineParser(std::string_view line, std::size_t number, TemplatePlan& plan)
      : rest_(line), number_(number), plan_(plan) {}

  void parse(bool is_edge) {
    // The prefix runs to the first colon, or is just the letter if a macro comes sooner.
    const std::size_t colon = rest_.substr(0, find_macro()).find(':');
    const std::string prefix(take(colon == std::string_view::npos ? 1 : colon + 1));
    TemplatePlan::Body body{is_edge, {std::string(take(find_macro()))}};
    while (!rest_.empty()) {
      body.cells.push_back(parse_macro());
      body.literals.emplace_back(take(find_macro()));
    }
    const int shift = body.cells.empty() ? 0 : body.cells[0].offset;
    for (auto& cell : body.cells) cell.offset -= shift;
    plan_.lines.push_back({prefix, index_of(plan_.bodies, body), shift});
  }

  // A macro is `%`, a letter and `[`.
  [[nodiscard]] std::size_t find_macro() const {
    std::size_t at = rest_.find('%');
    while (at != std::string_view::npos && (at + 2 >= rest_.size() || rest_[at + 2] != '[')) {
      if (rest_.substr(at).starts_with("%x")) throw Error("%x must be followed by [row,column].");
      at = rest_.find('%', at + 1);
    }
    return at;
  }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_until(std::string_view stops) {
    return trim(take(rest_.find_first_of(stops)));
  }
  bool accept(char c) {
    rest_ = trim(rest_);
    return rest_.starts_with(c) && !take(1).empty();
  }

  TemplatePlan::Cell parse_macro() {
    if (const std::string_view opening = take(3); opening != "%x[") {
      throw Error(
          fmt::format("the only macro is %x[row,column], not {}. Functions go inside it, as "
                      "in %x[0,0|lower].",
                      in_quotes(opening)));
    }
    const auto row = parse_integer(take_until(",]|"));
    const auto column = accept(',') ? parse_integer(take_until("]|")) : std::nullopt;
    if (!row || !column || *column < 0) {
      throw Error("a macro is %x[row,column], with a whole row and a column from 0.");
    }
    if (*row < -max_reach || *row > max_reach) {
      throw Error(
          fmt::format("row {} is too far: the limit is {} tokens each way.", *row, max_reach));
    }
    plan_.reach = std::max(plan_.reach, static_cast<int>(std::abs(*row)));

    std::size_t source = add_source({static_cast<std::size_t>(*column)});
    while (accept('|')) {
      const std::string name = ascii_lower(take_until(":|]"));
      const auto argument = accept(':') ? std::optional(parse_argument()) : std::nullopt;
      source = add_source({static_cast<std::size_t>(*column), source,
                           fmt::format("{}:{}", name, argument.value_or("")),
                           make_text_function(name, argument)});
    }
    if (!accept(']')) throw Error("a macro lacks its closing ].");
    return {source, static_cast<int>(*row)};
  }

  // In quotes, a backslash protects the next character. Both stay, for the pattern to read.
  std::string_view parse_argument() {
    if (!accept('"')) return take_until("|]");
    std::size_t end = 0;
    while (end < rest_.size() && rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
    const std::string_view argument = take(end);
    if (!accept('"')) throw Error("a pattern lacks its closing quote.");
    return argument;
  }

  std::size_t add_source(TemplatePlan::Source source) {
    auto& sources = plan_.sources;
    for (std::size_t k = 0; k < sources.size(); ++k) {
      if (sources[k].column == source.column && sources[k].input == source.input &&
          sources[k].call == source.call)
        return k;
    }
    source.line = number_;
    sources.push_back(std::move(source));
    return sources.size() - 1;
  }

  std::string_view rest_;
  std::size_t number_;
  TemplatePlan& plan_;
};

// Of the lines without a macro, only a single word that begins with U or B is a feature. As in
// CRF++, the rest is skipped.
bool is_prose(std::string_view line) {
  Fields words;
  split_on_blanks(line, words);
  if (words.size() > 1 && !words[1].starts_with('#')) return true;
  const bool is_marked = words[0].size() == 1 || words[0].find(':') != std::string_view::npos;
  return std::string_view(is_marked ? "UBub" : "UB").find(line[0]) == std::string_view::npos;
}

void parse_line(std::string_view line, std::size_t number, TemplatePlan& plan) {
  if (line.empty() || line.starts_with('#')) return;
  LineParser parser(line, number, plan);
  const bool has_macro = parser.find_macro() != std::string_view::npos;
  const std::string lower = ascii_lower(line);
  const bool is_edge = lower.starts_with('b');
  if (has_macro) {
    if (!is_edge && !lower.starts_with('u'))
      throw Error("a feature's line begins with U, or with B for a transition feature.");
    parser.parse(is_edge);
  } else if (is_prose(line)) {
    return;
  } else if (is_edge && lower.size() > 1 && lower[1] >= 'a' && lower[1] <= 'z') {
    throw Error(
        "this word would be a transition feature. Write B for the transitions, Ubias for a bias, "
        "or # before a remark.");
  } else if (!is_edge || std::exchange(plan.has_transitions, true)) {
    parser.parse(is_edge);
  }
  if (plan.lines.size() > max_lines)
    throw Error(fmt::format("a template has at most {} lines.", max_lines));
}

void group_into_families(TemplatePlan& plan) {
  boost::disjoint_sets_with_storage<> linked(plan.bodies.size());
  std::map<std::string_view, std::size_t> body_by_prefix;
  for (const auto& line : plan.lines) {
    linked.union_set(line.body, body_by_prefix.try_emplace(line.prefix, line.body).first->second);
  }
  std::vector<std::size_t> roots;
  std::array<std::size_t, 2> counts{};
  for (auto& line : plan.lines) {
    line.family = index_of<std::size_t>(roots, linked.find_set(line.body));
    const bool is_edge = plan.bodies[line.body].is_edge;
    if (line.family == plan.families.size())
      plan.families.push_back({is_edge, counts[is_edge ? 1 : 0]++});
    line.prefix_index = index_of(plan.families[line.family].prefixes, line.prefix);
    index_of(plan.families[line.family].bodies, line.body);
  }
}

}  // namespace

FeatureTemplate::FeatureTemplate() : FeatureTemplate(Text{"B\n"}) {}

FeatureTemplate::FeatureTemplate(const Text& text) {
  TemplatePlan plan{.text = text.content, .file = text.file};
  for (Lines lines(text); lines.next();) {
    try {
      parse_line(trim(lines.line()), lines.number(), plan);
    } catch (const Error& error) {
      throw lines.error(error.what());
    }
  }
  if (plan.lines.empty() && !plan.has_transitions) {
    throw InputError(text.file, 0,
                     "there are no features: a template has lines such as U00:%x[0,0].");
  }
  group_into_families(plan);
  plan_ = std::make_shared<const TemplatePlan>(std::move(plan));
}

FeatureTemplate FeatureTemplate::parse(std::string text) {
  std::erase(text, '\r');
  return FeatureTemplate(Text{std::move(text), "template"});
}

FeatureTemplate FeatureTemplate::load(const std::filesystem::path& path) {
  return FeatureTemplate(read_text(path));
}

const std::string& FeatureTemplate::text() const { return plan_->text; }

bool FeatureTemplate::has_transitions() const { return plan_->has_transitions; }

std::vector<std::size_t> FeatureTemplate::columns() const {
  std::vector<std::size_t> columns;
  for (const auto& source : plan_->sources) index_of(columns, source.column);
  std::ranges::sort(columns);
  return columns;
}

}  // namespace sepset
