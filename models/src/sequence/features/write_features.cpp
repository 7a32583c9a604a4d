#include <fmt/format.h>

#include "corpus/block_reader.hpp"
#include "sepset/models/sequence/featurizer.hpp"

namespace sepset {
namespace {

void append_escaped(std::string_view name, std::string& out) {
  for (const char c : name) {
    if (c == ':' || c == '\\') out += '\\';
    out += c == '\t' ? ' ' : c;  // Only a template's own text can hold a tab.
  }
}

// Each attribute of a dictionary as it is written, with the tab before it.
class Spellings {
 public:
  explicit Spellings(const AttributeDictionary& dictionary) {
    for (const auto& [prefixes, bodies] : dictionary.families) {
      for (std::size_t k = 0; k < prefixes.size() * bodies.size(); ++k) {
        text_ += '\t';
        append_escaped(prefixes[k % prefixes.size()], text_);
        append_escaped(bodies[k / prefixes.size()], text_);
        starts_.push_back(text_.size());
      }
    }
  }

  void write(const Attributes& attributes, std::size_t token, std::string& out) const {
    attributes.for_each(token, [&](std::size_t id, float value) {
      out.append(text_, starts_[id], starts_[id + 1] - starts_[id]);
      if (value != 1) out += fmt::format(":{}", value);
    });
  }

 private:
  std::string text_;
  std::vector<std::size_t> starts_ = {0};
};

std::string spell_features(const Corpus& corpus, const FeatureTemplate& rules) {
  Featurizer featurizer(rules);
  const Observations observations = featurizer.learn(corpus, ThreadPool(1));
  const Spellings states(featurizer.states);
  const Spellings edges(featurizer.edges);
  std::string out;
  for (std::size_t s = 0; s < corpus.num_sequences(); ++s) {
    if (corpus.importance[s] != 1) out += fmt::format("@weight:{}\n", corpus.importance[s]);
    for (std::size_t t = corpus.starts[s]; t < corpus.starts[s + 1]; ++t) {
      append_escaped(corpus.labels.empty() ? "_" : corpus.labels[t], out);
      states.write(observations.states, t, out);
      if (t > corpus.starts[s]) edges.write(observations.edges, t, out);
      out += '\n';
    }
    out += '\n';
  }
  return out;
}

}  // namespace

void write_features(const std::filesystem::path& path, const std::optional<FeatureTemplate>& rules,
                    OutputFile& out, const ReadOptions& options) {
  const CorpusNeeds needs = needs_of(rules);
  const auto assign = [&](FileShape& shape, const Text& sample) {
    CorpusNeeds lenient = needs;
    lenient.labels = shape.num_fields != 1;  // A list of words alone has features too.
    assign_fields(shape, sample, options, lenient);
  };
  const auto process = [&](Block& block) {
    return [&out, text = spell_features(block.corpus, template_for(block.corpus, rules))] {
      out.write(text);
    };
  };
  for_each_block(path, options, needs, {assign, process});
}

}  // namespace sepset
