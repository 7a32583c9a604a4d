#include "commands.hpp"

namespace sepset::cli {

void run(const Features& features, const Common& common) {
  if (common.json) throw Error("features writes CRFsuite's text format, and has no --json.");
  protect_inputs(features.output, {features.data, features.template_file});
  OutputFile output(features.output);
  write_features(features.data, load_template(features.template_file), output, common.read);
  output.commit();
}

}  // namespace sepset::cli
