#pragma once

#include <fmt/format.h>

#include <span>
#include <string>
#include <vector>

#include "sepset/graph/support/output_file.hpp"

namespace sepset::cli {

// Output of any length in little memory, with names quoted for CSV or for JSON.
class TextOutput {
 public:
  TextOutput(const std::string& path, bool is_json) : file_(path), is_json_(is_json) {}

  template <class... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(fmt::appender(pending_), format, std::forward<Arguments>(arguments)...);
    if (pending_.size() > 65536) flush();
  }
  void commit();

  [[nodiscard]] std::string quoted(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> quoted(std::span<const std::string> names) const;

 private:
  void flush();

  OutputFile file_;
  bool is_json_;
  fmt::memory_buffer pending_;
};

}  // namespace sepset::cli
