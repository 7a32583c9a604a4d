#include "commands.hpp"

namespace sepset::cli {

void run_on_sequences(const Tag& tag, const Common& common) {
  protect_inputs(tag.output, {tag.model, tag.data});
  OutputFile output(tag.output);
  const TagOutput rows = tag.fill ? TagOutput::fill : TagOutput::rows;
  tag_file(SequenceModel::load(tag.model), tag.data, output, tag.options, common.read,
           common.json ? TagOutput::json_lines : rows);
  output.commit();
}

}  // namespace sepset::cli
