#include <regex>
#include <set>

#include "sepset/graph/support/random.hpp"
#include "support/catch.hpp"
#include "toy_models.hpp"

namespace sepset::test {
namespace {

Strings sorted(Strings names) {
  std::ranges::sort(names);
  return names;
}

Strings names_at(const Attributes& attributes, const AttributeDictionary& known, std::size_t t) {
  Strings names;
  std::set<std::string> distinct;  // A name that stood twice would have two weights.
  for (std::size_t id = 0; id < known.size(); ++id) distinct.insert(known.name(id));
  CHECK(distinct.size() == known.size());
  attributes.for_each(t, [&](std::size_t id, float /*value*/) { names.push_back(known.name(id)); });
  return sorted(names);
}

// CRF++'s rule, on strings. `suffix:1` stands for the functions, which leave the padding alone.
std::string expand(std::string line, const std::vector<Token>& tokens, std::size_t t) {
  static const std::regex macro(R"(%x\[(-?\d+),(\d)(\|suffix:1)?\])");
  for (std::smatch match; std::regex_search(line, match, macro);) {
    const auto row = static_cast<std::ptrdiff_t>(t) + std::stoi(match[1]);
    std::string cell;
    if (row < 0) {
      cell = "_B" + std::to_string(row);
    } else if (row >= std::ssize(tokens)) {
      cell = "_B+" + std::to_string(row - std::ssize(tokens) + 1);
    } else {
      cell = tokens[static_cast<std::size_t>(row)].columns[std::stoul(match[2])];
      if (match[3].matched) cell = cell.substr(cell.size() - 1);
    }
    line = match.prefix().str().append(cell).append(match.suffix().str());
  }
  return line;
}

// With few prefixes and words, lines often share a prefix, a body or a whole attribute.
std::string random_line(Random& random) {
  std::string line = words("U0: U0: U1: U2: U3:k= B0: B1:")[random.below(7)];
  for (std::size_t cells = random.below(4); cells > 0; --cells) {
    line += "%x[" + std::to_string(static_cast<int>(random.below(7)) - 3);
    line += words(",0] ,1] ,0|suffix:1]")[random.below(3)];
    if (cells > 1 && random.below(2) == 0) line += '/';
  }
  return line;
}

TEST_CASE("Templates expand as they do on strings", "[models]") {
  const auto seed = GENERATE(range(0U, 100U));
  Random random(seed);
  Strings lines(1 + random.below(8));
  std::string text = "B\n";
  for (std::string& line : lines) text += (line = random_line(random)) + "\n";
  CAPTURE(seed, text);

  const Strings vocabulary = words("a b ab a/b / _B-1 k=a");
  std::vector<std::vector<Token>> sequences(6);
  Corpus corpus;
  for (auto& tokens : sequences) {
    tokens.resize(1 + random.below(5));
    for (Token& token : tokens) {
      token.columns = {vocabulary[random.below(7)], vocabulary[random.below(3)]};
    }
    corpus.add(tokens);
  }

  Featurizer featurizer(FeatureTemplate::parse(text));
  const Observations learnt = featurizer.learn(corpus, ThreadPool(1 + seed % 2));
  for (const Observations& found : {learnt, featurizer.observe(corpus)}) {
    for (std::size_t at = 0; const auto& tokens : sequences) {
      for (std::size_t t = 0; t < tokens.size(); ++t, ++at) {
        Strings states;
        Strings edges;
        for (const auto& line : lines) {
          (line[0] == 'U' ? states : edges).push_back(expand(line, tokens, t));
        }
        REQUIRE(names_at(found.states, featurizer.states, at) == sorted(states));
        if (t > 0) REQUIRE(names_at(found.edges, featurizer.edges, at) == sorted(edges));
      }
    }
  }
}

TEST_CASE("Functions work on characters as a reader sees them", "[models]") {
  const auto [functions, word, expected] = GENERATE(table<std::string, std::string, std::string>({
      {"lower", "McCoy", "mccoy"},
      {"lower", "ÉTÉ-Ж", "été-ж"},
      {"lower", "ΟΔΥΣΣΕΥΣ", "οδυσσευς"},
      {"lower", "CAFE\u0301", "caf\u00e9"},
      {"prefix:2", "地名表", "地名"},
      {"prefix:9", "né", "né"},
      {"suffix:2", "cafe\u0301", "fe\u0301"},
      {"suffix:1", "a👩\u200d🔬", "👩\u200d🔬"},
      {"suffix:1", "🇩🇪🇫🇷", "🇫🇷"},
      {"shape", "Öl-42地", "Xx-ddc"},
      {"shape:2", "Hello2024", "Xxxdd"},
      {"lower|suffix:3|prefix:2", "STRAẞE", "aß"},
      {R"(match:"\d+")", "ab٤٢c7", "٤٢"},
      {R"(match:"[]|\"]+")", "a]|\"b", "]|\""},
      {R"(match:"z")", "abc", ""},
      {R"(test:"^\p{Lu}")", "Élan", "true"},
      {R"(test:"^.$")", "ab", "false"},
  }));
  Corpus corpus;
  corpus.add_words({word});
  Featurizer featurizer(FeatureTemplate::parse("U:%x[0,0|" + functions + "]\n"));
  const Observations found = featurizer.learn(corpus, ThreadPool(1));
  CHECK(names_at(found.states, featurizer.states, 0) == Strings{"U:" + expected});
}

TEST_CASE("A faulty template line is named with its cause", "[models]") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>({
      {"U:%x[0]", "%x[row,column]"},
      {"U:%x[0,-1]", "a column from 0"},
      {"U:%x[0,0", "closing ]"},
      {"U:%x(0,0)", "must be followed by"},
      {"U:%x[999,0]", "too far"},
      {"U:%t[0,0]", "the only macro"},
      {"X:%x[0,0]", "begins with U"},
      {"U:%x[0,0|upper]", "The functions are"},
      {"U:%x[0,0|suffix]", "needs a number"},
      {"U:%x[0,0|test:\"(\"]", "is wrong"},
      {"U:%x[0,0|test:\"a]", "closing quote"},
  }));
  CHECK_THROWS_WITH(FeatureTemplate::parse("# Words\n" + line), Says(":2: ") && Says(cause));
}

}  // namespace
}  // namespace sepset::test
