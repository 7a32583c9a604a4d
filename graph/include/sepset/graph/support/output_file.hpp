#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace sepset {

[[nodiscard]] bool is_standard_output(const std::filesystem::path& path);

// A file that is written whole or not at all: the bytes go to a temporary file, which replaces the
// destination on commit(). Standard output ("-"), pipes and devices are written directly.
class OutputFile {
 public:
  // Throws at once if the destination cannot be written, so open it before any long work.
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();
  // The bytes written so far.
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  [[noreturn]] void fail() const;
  void open_temporary();

  std::string name_;
  std::filesystem::path destination_;  // Empty if written directly.
  std::filesystem::path temporary_;
  int descriptor_ = -1;
  std::size_t size_ = 0;
};

}  // namespace sepset
