#include <fmt/format.h>

#include "hmm/commands.hpp"
#include "progress.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/output_file.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset::cli {
namespace {

Hmm model_to_fit(const HmmFit& fit) {
  if (!fit.starting_values.empty()) return read_starting_values(fit.starting_values);
  if (!fit.states && fit.read.state_column.empty() && fit.read.state_separator.empty())
    throw Error("say how many hidden states there are with --states, or give --init.");
  const bool is_csv =
      (fit.read.format ? fit.read.format : format_by_name(fit.data)) == ObservationFormat::csv;
  const bool is_gaussian = is_csv || fit.covariance || fit.components;
  Hmm model;
  model.parameters.num_states = fit.states.value_or(0);
  model.parameters.emissions = emissions_of(
      fit.emissions.value_or(is_gaussian ? EmissionKind::gaussian : EmissionKind::categorical));
  if (auto* gaussian = std::get_if<GaussianEmissions>(&model.parameters.emissions)) {
    gaussian->covariance = fit.covariance.value_or(gaussian->covariance);
    gaussian->components = fit.components.value_or(gaussian->components);
  } else if (fit.covariance || fit.components) {
    throw Error("--covariance and --components are for Gaussian emissions.");
  }
  return model;
}

std::string summary_of(const Hmm& model, const HmmData& data) {
  const std::string what =
      model.kind() == EmissionKind::categorical ? fmt::format("{} symbols", model.symbols.size())
      : data.columns.empty()                    ? fmt::format("{} columns", data.dimensions)
                             : printable(fmt::format("columns {}", fmt::join(data.columns, ", ")));
  return fmt::format("sequences: {}, positions: {}, {}; {} states, {} emissions",
                     data.view().num_sequences(), data.view().size(), what, model.states.size(),
                     name_of(model.kind()));
}

std::string report_of(const BaumWelchResult& result, bool as_json, double seconds) {
  if (as_json) {
    return fmt::format(
        R"({{"log_likelihood":{},"free_parameters":{},"aic":{},"bic":{},"iterations":{},)"
        R"("converged":{},"seconds":{},"objectives":[{}],"restart_objectives":[{}]}})"
        "\n",
        result.log_likelihood, result.free_parameters, result.aic, result.bic, result.iterations(),
        result.converged, seconds, fmt::join(result.objectives, ","),
        fmt::join(result.restart_objectives, ","));
  }
  return fmt::format(
      "log-likelihood   {:.6f}\nfree parameters  {}\nAIC              {:.3f}\n"
      "BIC              {:.3f}\niterations       {} ({})\n",
      result.log_likelihood, result.free_parameters, result.aic, result.bic, result.iterations(),
      result.converged ? "converged" : "not converged: raise --max-iterations");
}

}  // namespace

void run(const HmmFit& fit, const HmmCommon& common) {
  if (common.json && is_standard_output(fit.output))
    throw Error("the model and --json cannot both go to standard output. Name a file with -o.");
  protect_inputs(fit.output, {fit.data});
  Progress progress(common.quiet);
  Hmm model = model_to_fit(fit);
  OutputFile output(fit.output);
  const HmmData data = read_observations(fit.data, model, fit.read);
  if (data.view().num_observed() == 0) throw InputError(fit.data, 0, "there are no observations.");
  model = shaped_for(std::move(model), data);
  progress.say(summary_of(model, data));

  BaumWelchOptions options = fit.options;
  options.threads = common.threads;
  options.on_progress = [&](const BaumWelchProgress& now) {
    progress.show_status(fmt::format("start {}  iteration {}  objective {:.9g}", now.restart + 1,
                                     now.iteration, now.objective),
                         std::nullopt);
  };
  const BaumWelchResult result = baum_welch(model.parameters, data.view(), options);
  model.parameters = result.parameters;
  progress.erase_bar();
  output.write(to_json(model));
  output.commit();
  const std::string report = report_of(result, common.json, progress.seconds());
  is_standard_output(fit.output) ? progress.say(report) : print(report);
}

}  // namespace sepset::cli
