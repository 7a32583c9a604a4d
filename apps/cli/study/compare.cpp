#include "study/compare.hpp"

#include "sepset/graph/support/enum_names.hpp"
#include "sequence/commands.hpp"

namespace sepset::cli {
namespace {

std::vector<Contender> contenders_of(const Compare& compare) {
  TrainOptions shared;
  shared.feature_template = load_template(compare.template_file);
  shared.fit.l1 = compare.l1;
  shared.fit.l2 = compare.l2.value_or(shared.fit.l2);
  shared.smoothing = compare.smoothing.value_or(shared.smoothing);

  std::vector<Contender> contenders;
  if (compare.models.empty()) contenders = five_models(shared);
  const auto add = [&](std::string name) -> TrainOptions& {
    return contenders.emplace_back(Contender{std::move(name), shared}).options;
  };
  for (const std::string& name : compare.models) {
    const ModelKind kind = enum_named(name, ModelKind::naive_bayes);
    add(std::string(name_of(kind))).model = kind;
  }
  for (const std::string& name : compare.structures) {
    const Structure kind = enum_named(name, Structure::semi_markov);
    add("crf " + std::string(name_of(kind))).structure.kind = kind;
  }
  for (const std::string& path : compare.templates)
    add("crf " + path).feature_template = load_template(path);
  for (const std::string& name : compare.algorithms) {
    const Algorithm algorithm = enum_named(name, Algorithm::arow);
    FitOptions& fit = add("crf " + std::string(name_of(algorithm))).fit;
    fit.algorithm = algorithm;
    if (!maximises_likelihood(algorithm)) fit.l1 = 0;
  }
  for (Contender& contender : contenders) {
    contender.tuned = is_generative(contender.options.model)
                          ? !compare.smoothing
                          : !compare.l2 || contender.options.learns_from_mistakes();
  }
  const auto require_user = [&](bool is_given, const std::string& flag, bool counts) {
    const auto reads_it = [&](const Contender& contender) {
      return is_generative(contender.options.model) == counts &&
             !contender.options.learns_from_mistakes();
    };
    if (is_given && std::ranges::none_of(contenders, reads_it))
      throw Error(flag + " applies to none of these models.");
  };
  require_user(compare.l1 != 0, "--l1", false);
  require_user(compare.l2.has_value(), "--l2", false);
  require_user(compare.smoothing.has_value(), "--smoothing", true);
  return contenders;
}

}  // namespace

void run(const Compare& compare, const Presentation& presentation) {
  ComparisonOptions options = compare.options;
  options.contenders = contenders_of(compare);
  ReadOptions read = compare.read;
  read.threads = presentation.run.threads;
  std::vector<std::string> inputs = compare.templates;
  inputs.insert(inputs.end(), {compare.training, compare.test, compare.template_file});
  std::optional<std::filesystem::path> test;
  if (!compare.test.empty()) test = compare.test;
  present(presentation, inputs, [&](const StudyRun& study) {
    Report report = compare_models(compare.training, test, read, options, study);
    if (!compare.template_file.empty()) report.settings.set("template", compare.template_file);
    return report;
  });
}

}  // namespace sepset::cli
