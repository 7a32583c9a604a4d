#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace sepset {

// The bytes of a file, or of standard input if the path is "-". Gzip data are decompressed.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  // Reads at least one byte, and no more than have arrived. Returns 0 at the end.
  std::size_t read_some(std::span<char> bytes);
  // Fills `bytes`, unless the file ends first.
  std::size_t read(std::span<char> bytes);

  // Whether a read would have to wait for the program at the other end of a pipe.
  [[nodiscard]] bool is_waiting() const;
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  struct State;
  std::size_t read_raw(std::span<char> bytes);
  bool refill();
  std::size_t decompress(std::span<char> bytes);

  std::string name_;
  std::unique_ptr<State> state_;
};

}  // namespace sepset
