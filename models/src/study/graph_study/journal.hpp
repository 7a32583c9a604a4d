#pragma once

#include <filesystem>
#include <fstream>
#include <mutex>
#include <string>
#include <unordered_map>

#include "sepset/models/study/record.hpp"

namespace sepset {

// 16 hexadecimal digits.
[[nodiscard]] std::string digest_of(std::string_view bytes);

// The outcomes of finished runs, in a file that only grows. Each line ends in its own checksum, so
// one that was cut short or edited is passed over.
class Journal {
 public:
  explicit Journal(std::filesystem::path path);  // With an empty path it keeps nothing.

  // Among those that the file had at first.
  [[nodiscard]] const Record* find(const std::string& key) const;
  // From any thread. No text may hold a tab or a line end.
  void add(const std::string& key, const Record& outcome);

 private:
  void load(std::string_view line);
  void write(std::string_view text);

  std::filesystem::path path_;
  std::unordered_map<std::string, Record> outcomes_;
  std::ofstream file_;
  std::mutex mutex_;
};

}  // namespace sepset
