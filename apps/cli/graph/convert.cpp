#include <fmt/core.h>

#include "commands.hpp"
#include "sepset/graph/support/error.hpp"

namespace sepset::cli {

void run(const Convert& convert, const GraphCommon& common) {
  if (common.json) throw Error("convert has no --json. For a JSON graph, use --to json.");
  protect_inputs(convert.output, {convert.input});
  const std::vector<std::string> changes =
      write_graph(read_graph(convert.input, common.read), convert.output,
                  {.format = convert.output_format, .threads = common.read.threads});
  if (common.quiet) return;
  for (const std::string& change : changes) fmt::print(stderr, "{}\n", change);
}

}  // namespace sepset::cli
