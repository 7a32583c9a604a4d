#include "sepset/graph/files/uai_result.hpp"

#include <fmt/core.h>

#include <array>
#include <numbers>

#include "files/tables.hpp"
#include "files/text_writer.hpp"
#include "sepset/graph/files/scanner.hpp"
#include "sepset/graph/support/enum_names.hpp"

namespace sepset {
namespace {

constexpr std::string_view next_answer = "-BEGIN-";

bool ends_answer(Scanner& scanner) {
  return scanner.at_end() || scanner.peek_word() == next_answer;
}

double read_log_partition(Scanner& scanner) {
  if (ascii_lower(scanner.peek_word()) != "-inf")
    return scanner.real("log10 Z") * std::numbers::ln10;
  scanner.word();
  return forbidden;
}

Ragged<double> read_marginals(Scanner& scanner) {
  Ragged<double> marginals;
  for (auto left = scanner.integer("the number of variables", 0, max_count); left > 0; --left) {
    for (double& p : marginals.add_row(scanner.integer("a domain size", 1, max_states))) {
      p = scanner.weight();
    }
  }
  return marginals;
}

// For MMAP the states come alone, or each after its variable.
void read_states(Scanner& scanner, UaiResult& result) {
  const std::size_t count = scanner.integer("the number of variables", 0, max_count);
  Assignment numbers;
  while (!ends_answer(scanner)) {
    numbers.push_back(static_cast<State>(scanner.integer("an index", 0, max_count)));
  }
  if (numbers.size() == count) {
    result.assignment = std::move(numbers);
    return;
  }
  if (result.task != UaiTask::mmap || numbers.size() != 2 * count) {
    throw scanner.error(fmt::format("the answer is for {} variables, but lists {} numbers.", count,
                                    numbers.size()));
  }
  for (std::size_t k = 0; k < count; ++k) {
    result.query.push_back(numbers[2 * k]);
    result.assignment.push_back(numbers[2 * k + 1]);
  }
}

UaiResult read_answer(Scanner& scanner, UaiTask task) {
  UaiResult result{.task = task};
  if (task == UaiTask::pr) {
    result.log_partition = read_log_partition(scanner);
  } else if (task == UaiTask::mar) {
    result.marginals = read_marginals(scanner);
  } else {
    read_states(scanner, result);
  }
  if (!ends_answer(scanner)) throw scanner.expected("-BEGIN- or the end of the file");
  return result;
}

}  // namespace

std::string_view name_of(UaiTask task) {
  constexpr std::array names = {"PR", "MAR", "MAP", "MMAP"};
  return names[static_cast<std::size_t>(task)];
}

UaiResult read_uai_result(const std::filesystem::path& path) {
  Scanner scanner(path, {});
  if (scanner.at_end()) throw scanner.error_at(0, "the file holds no answer.");
  const std::string name(scanner.word());
  const UaiTask task = scanner.located(scanner.line(), [&] {
    return ascii_lower(name) == "mpe" ? UaiTask::map : enum_named(name, UaiTask::mmap);
  });
  while (true) {
    if (scanner.peek_word() == next_answer) scanner.word();
    UaiResult result = read_answer(scanner, task);
    if (scanner.at_end()) return result;
  }
}

std::string uai_result_text(const UaiResult& result) {
  std::string text = fmt::format("{}\n", name_of(result.task));
  if (result.task == UaiTask::pr) {
    append_real(result.log_partition / std::numbers::ln10, text);
  } else if (result.task == UaiTask::mar) {
    append_integer(result.marginals.size(), text);
    for (std::size_t v = 0; v < result.marginals.size(); ++v) {
      append_integer(result.marginals[v].size(), text += ' ');
      for (const double p : result.marginals[v]) append_real(p, text += ' ');
    }
  } else {
    const bool has_pairs = result.task == UaiTask::mmap && !result.query.empty();
    if (has_pairs && result.query.size() != result.assignment.size()) {
      throw Error(fmt::format("the query has {} variables, but the assignment has {} states.",
                              result.query.size(), result.assignment.size()));
    }
    append_integer(result.assignment.size(), text);
    for (std::size_t k = 0; k < result.assignment.size(); ++k) {
      if (has_pairs) append_integer(result.query[k], text += ' ');
      append_integer(result.assignment[k], text += ' ');
    }
  }
  return text += '\n';
}

void write_uai_result(const UaiResult& result, const std::filesystem::path& path) {
  write_text(path, uai_result_text(result));
}

}  // namespace sepset
