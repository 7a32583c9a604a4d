#include "sepset/graph/support/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "sepset/graph/support/error.hpp"

namespace sepset {
namespace {

constexpr mode_t default_mode = 0666;  // Less the umask.

std::filesystem::path unused_name_beside(const std::filesystem::path& path) {
  std::random_device entropy;
  return path.parent_path() / fmt::format(".sepset-{:08x}{:08x}.tmp", entropy(), entropy());
}

// Unlike canonical(), this follows a link to a file that does not exist yet.
std::filesystem::path behind_links(std::filesystem::path path) {
  while (is_symlink(path)) path = path.parent_path() / read_symlink(path);
  return path;
}

}  // namespace

bool is_standard_output(const std::filesystem::path& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1" || path == "/proc/self/fd/1";
}

OutputFile::OutputFile(const std::filesystem::path& path)
    : name_(path == "-" ? "standard output" : path.string()) {
  struct stat existing{};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (is_standard_output(path)) {
    descriptor_ = dup(STDOUT_FILENO);
  } else if (exists && !S_ISREG(existing.st_mode)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (exists ? access(path.c_str(), W_OK) == 0 : errno == ENOENT && path.has_filename()) {
    // A link stays a link: the file that it points to is replaced.
    destination_ = behind_links(std::filesystem::absolute(path));
    open_temporary();
    if (descriptor_ >= 0 && exists) fchmod(descriptor_, existing.st_mode & 0777);
  }
  if (descriptor_ < 0) fail();
}

// Where the file system allows it the file has no name yet, so a killed process leaves nothing.
void OutputFile::open_temporary() {
#ifdef O_TMPFILE
  if (access("/proc/self/fd", X_OK) == 0) {
    descriptor_ =
        open(destination_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, default_mode);
    if (descriptor_ >= 0) return;
  }
#endif
  temporary_ = unused_name_beside(destination_);
  descriptor_ = open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, default_mode);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::fail() const {
  throw Error(fmt::format("{}: cannot write: {}.", name_, std::generic_category().message(errno)));
}

void OutputFile::write(std::string_view bytes) {
  size_ += bytes.size();
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail();
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void OutputFile::commit() {
  if (destination_.empty()) return;
  if (fsync(descriptor_) != 0) fail();
  if (temporary_.empty()) {
    temporary_ = unused_name_beside(destination_);
    const std::string unnamed = fmt::format("/proc/self/fd/{}", descriptor_);
    if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      fail();
    }
  }
  if (close(std::exchange(descriptor_, -1)) != 0) fail();
  if (rename(temporary_.c_str(), destination_.c_str()) != 0) fail();
  temporary_.clear();
}

}  // namespace sepset
