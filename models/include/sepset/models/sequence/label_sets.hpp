#pragma once

#include <span>
#include <string_view>

#include "sepset/learning/chain_problem.hpp"
#include "sepset/models/sequence/corpus.hpp"
#include "sepset/models/sequence/spans.hpp"

// Partly labelled sequences. In the place of a label, `{B-PER|B-ORG}` stands for one of these, and
// `{?}` for any. Text in braces that names none of the other labels is a label like any other.
namespace sepset {

inline constexpr std::string_view any_label = "{?}";

// Adds those of the spellings that are labels, and not sets.
void add_labels(const StringTable& spellings, StringTable& labels);

// Numbers the corpus's labels after those that `labels` has already, and finds the sets among them.
// Throws if a set has a member that is not a label.
[[nodiscard]] Labelling number_labels(const Corpus& corpus, StringTable& labels);

// Throws if one of these stands for a set, as `purpose` needs the label of every token.
void require_known_labels(const StringTable& labels, std::string_view purpose);

// For a file whose label column was not named. The wrong one gives thousands of labels, and then
// hours of useless training.
void require_plausible_labels(const Corpus& corpus, std::string_view file);

// Makes the members that stand for the sets follow the topology. Throws if none do.
void choose_allowed_members(Labelling& labelling, std::span<const std::size_t> starts,
                            const AllowedTransitions& allowed);

// The scheme that the spans follow, as far as they are known.
[[nodiscard]] SpanScheme recognise_scheme(const StringTable& labels, const Labelling& labelling,
                                          std::span<const std::size_t> starts);

}  // namespace sepset
