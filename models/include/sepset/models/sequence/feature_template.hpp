#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sepset/graph/support/text_reader.hpp"
#include "sepset/models/sequence/model_kind.hpp"

namespace sepset {

struct TemplatePlan;

// Rules that make attributes from the columns around a token, in CRF++'s notation extended with
// functions: `U03:%x[-1,0|lower|suffix:3]`. docs/templates.md describes it.
class FeatureTemplate {
 public:
  // Label transitions and nothing else, for corpora whose attributes come ready-made.
  FeatureTemplate();
  explicit FeatureTemplate(const Text& text);

  [[nodiscard]] static FeatureTemplate parse(std::string text);
  [[nodiscard]] static FeatureTemplate load(const std::filesystem::path& path);
  // Good features for these columns, of which the first holds the words.
  [[nodiscard]] static FeatureTemplate built_in(std::span<const std::size_t> columns,
                                                ModelKind kind = ModelKind::crf);

  [[nodiscard]] const std::string& text() const;
  // Whether it has a plain `B` line.
  [[nodiscard]] bool has_transitions() const;
  // The columns that it reads, in rising order.
  [[nodiscard]] std::vector<std::size_t> columns() const;

  [[nodiscard]] const TemplatePlan& plan() const { return *plan_; }

 private:
  std::shared_ptr<const TemplatePlan> plan_;
};

}  // namespace sepset
