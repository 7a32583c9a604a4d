#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sepset::test {

// A new, empty folder that is removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const {
    return path_ / name;
  }

  // Writes a file in the folder, and returns its path.
  std::filesystem::path write(std::string_view name, std::string_view bytes);
  // The names of the folder's entries, sorted.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  std::filesystem::path path_;
};

[[nodiscard]] std::string read_file(const std::filesystem::path& path);
[[nodiscard]] std::string gzip(std::string_view bytes);

// A path under the folder of data sets that SEPSET_DATA names. If the variable is unset, this says
// that the test is skipped and gives nothing, and the test should return.
[[nodiscard]] std::optional<std::filesystem::path> data_path(std::string_view relative);

}  // namespace sepset::test
