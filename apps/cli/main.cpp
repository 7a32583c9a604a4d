// Runs the command that is named, and turns errors into exit codes.

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "options.hpp"
#include "sepset/graph/support/simd.hpp"

namespace sepset::cli {
namespace {

constexpr int failure = 1;
constexpr int wrong_usage = 2;
constexpr int interrupted = 130;

int run_program(int argc, char** argv) {
  CLI::App app(
      "Factor graphs and conditional random fields. Any input may be gzipped; - is standard input.",
      "sepset");
  app.set_version_flag("--version",
                       fmt::format("sepset {} ({})", SEPSET_VERSION, name_of(simd_target())));
  app.require_subcommand(0, 1);
  add_model_commands(app);
  add_hmm_commands(app);
  add_graph_commands(app);
  add_image_commands(app);
  add_study_commands(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : wrong_usage;
  }
  if (!app.get_subcommands().empty()) return 0;
  fmt::print(stderr, "{}", app.help());
  return wrong_usage;
}

int report(const char* message) {
  static_cast<void>(std::fprintf(stderr, "sepset: %s\n", message));
  return failure;
}

}  // namespace
}  // namespace sepset::cli

int main(int argc, char** argv) {
  using namespace sepset::cli;
  // Outputs appear only when they are whole, so there is nothing to undo.
  static_cast<void>(std::signal(SIGINT, [](int /*signal*/) { _exit(interrupted); }));
  static_cast<void>(
      std::signal(SIGXFSZ, SIG_IGN));  // A file size limit then fails like a full disk.
  try {
    return run_program(argc, argv);
  } catch (const std::bad_alloc&) {
    return report("out of memory. Fewer --threads, features or data need less.");
  } catch (const std::exception& error) {
    return report(error.what());
  }
}
