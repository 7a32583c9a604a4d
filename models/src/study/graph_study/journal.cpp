// A line has cells with tabs between them: the key, then a name and a value for each field, then
// the checksum. A value begins with a letter for its type.

#include "graph_study/journal.hpp"

#include <fmt/core.h>

#include <charconv>

#include "sepset/graph/support/binary_file.hpp"
#include "sepset/graph/support/error.hpp"
#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

constexpr std::string_view type_letters = "-birt";  // In the order of Value::Variant.

template <class Number>
Number parsed(std::string_view text) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

Value value_of(std::string_view cell) {
  if (cell.starts_with('b')) return cell == "btrue";
  if (cell.starts_with('i')) return parsed<std::int64_t>(cell.substr(1));
  if (cell.starts_with('r')) return parsed<double>(cell.substr(1));
  if (cell.starts_with('t')) return cell.substr(1);
  return {};
}

}  // namespace

std::string digest_of(std::string_view bytes) {
  Checksum checksum;
  checksum.add(bytes);
  return fmt::format("{:016x}", checksum.value());
}

Journal::Journal(std::filesystem::path path) : path_(std::move(path)) {
  if (path_.empty()) return;
  std::ifstream old(path_, std::ios::binary);
  bool is_torn = false;
  for (std::string line; std::getline(old, line); is_torn = old.eof()) load(line);
  file_.open(path_, std::ios::binary | std::ios::app);
  write(is_torn ? "\n" : "");
}

const Record* Journal::find(const std::string& key) const {
  const auto found = outcomes_.find(key);
  return found == outcomes_.end() ? nullptr : &found->second;
}

void Journal::add(const std::string& key, const Record& outcome) {
  if (path_.empty()) return;
  std::string line = key;
  for (const auto& [name, value] : outcome)
    line += fmt::format("\t{}\t{}{}", name, type_letters[value.held().index()], value.text());
  write(fmt::format("{}\t{}\n", line, digest_of(line)));
}

void Journal::load(std::string_view line) {
  Fields cells;
  split_on('\t', line, cells);
  if (cells.size() < 2 || cells.back() != digest_of(line.substr(0, line.rfind('\t')))) return;
  Record outcome;
  for (std::size_t k = 1; k + 2 < cells.size(); k += 2)
    outcome.set(cells[k], value_of(cells[k + 1]));
  outcomes_.emplace(cells[0], std::move(outcome));
}

void Journal::write(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  if (!(file_ << text << std::flush))
    throw InputError(path_.string(), 0,
                     "the journal cannot be written. --no-journal does without.");
}

}  // namespace sepset
