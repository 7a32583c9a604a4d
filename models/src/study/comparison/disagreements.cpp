#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "comparison/contest.hpp"

namespace sepset {

std::vector<LabelledSentence> find_disagreements(const Corpus& scored,
                                                 std::span<const Outcome> outcomes,
                                                 const ComparisonOptions& options) {
  constexpr std::size_t readable = 14;  // Tokens. A longer sentence is shown in part.
  std::vector<std::pair<std::string, const Column*>> labellings = {{"gold", &scored.labels}};
  for (std::size_t c = 0; c < outcomes.size(); ++c) {
    if (outcomes[c].error.empty())
      labellings.emplace_back(options.contenders[c].name, &outcomes[c].sizes[0].answers.labels);
  }
  const auto answers = std::span(labellings).subspan(1);
  const auto is_disputed = [&](std::size_t t) {
    return std::ranges::any_of(answers, [&](const auto& answer) {
      return (*answer.second)[t] != (*answers[0].second)[t];
    });
  };

  struct Excerpt {
    std::size_t sentence;
    std::size_t first;
    std::size_t end;
    std::pair<bool, std::size_t> interest;  // Whether it is whole, and its distinct labellings.
  };
  std::vector<Excerpt> excerpts;
  for (std::size_t s = 0; s < scored.num_sequences(); ++s) {
    const std::size_t begin = scored.starts[s];
    const std::size_t end = scored.starts[s + 1];
    std::size_t disputed = begin;
    while (disputed < end && !is_disputed(disputed)) ++disputed;
    if (disputed == end) continue;
    const std::size_t length = std::min(end - begin, readable);
    const std::size_t first =
        std::min(disputed - std::min<std::size_t>(disputed - begin, 3), end - length);
    std::set<std::vector<std::string_view>> distinct;
    for (const auto& [name, labels] : answers) {
      std::vector<std::string_view> names(length);
      for (std::size_t t = 0; t < length; ++t) names[t] = (*labels)[first + t];
      distinct.insert(std::move(names));
    }
    excerpts.push_back({s, first, first + length, {length == end - begin, distinct.size()}});
  }
  std::ranges::stable_sort(excerpts, std::greater(), &Excerpt::interest);
  excerpts.resize(std::min(excerpts.size(), options.disagreements));

  const Column* const words = words_of(scored);
  std::vector<LabelledSentence> sentences;
  for (const auto& [s, first, end, interest] : excerpts) {
    LabelledSentence& sentence = sentences.emplace_back();
    sentence.title = fmt::format("Sentence {}", s + 1);
    if (!interest.first)
      sentence.title += fmt::format(", from token {}", first - scored.starts[s] + 1);
    for (std::size_t t = first; t < end; ++t) {
      sentence.tokens.push_back(words != nullptr ? std::string((*words)[t])
                                                 : std::to_string(t - scored.starts[s] + 1));
    }
    for (const auto& [name, labels] : labellings) {
      auto& labelling = sentence.labellings.emplace_back(LabelledSentence::Labelling{name});
      for (std::size_t t = first; t < end; ++t) labelling.labels.emplace_back((*labels)[t]);
    }
  }
  return sentences;
}

}  // namespace sepset
