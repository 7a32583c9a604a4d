#include "sepset/graph/support/output_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "sepset/graph/support/error.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace sepset::test {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

void save(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

// The wait status of a child process that does the work, and exits with 1 on an Error.
int status_of(auto work) {
  const pid_t child = fork();
  if (child == 0) {
    try {
      work();
    } catch (const Error&) {
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

bool has_unnamed_files([[maybe_unused]] const fs::path& folder) {
#ifdef O_TMPFILE
  return close(open(folder.c_str(), O_TMPFILE | O_WRONLY, 0600)) == 0;
#else
  return false;
#endif
}

}  // namespace

TEST_CASE("The old file stays until the new one is committed") {
  TemporaryFolder folder;
  const fs::path path = folder.write("model", "old");
  fs::permissions(path, fs::perms{0640});
  const bool commit = GENERATE(false, true);
  {
    OutputFile file(path);
    file.write("ne");
    file.write("w");
    CHECK(read_file(path) == "old");
    if (commit) file.commit();
  }
  CHECK(read_file(path) == (commit ? "new" : "old"));
  CHECK(fs::status(path).permissions() == fs::perms{0640});
  CHECK(folder.names() == Names{"model"});
}

TEST_CASE("A path may hold accents, ideographs and spaces") {
  const TemporaryFolder folder;
  fs::create_directory(folder / "modèles");
  save(folder / "modèles/名 1.bin", "bytes");
  CHECK(read_file(folder / "modèles/名 1.bin") == "bytes");
}

TEST_CASE("A path that cannot be written is an error on opening") {
  TemporaryFolder folder;
  CHECK_THROWS_WITH(OutputFile(folder / "absent/model"), Says("absent/model: cannot write"));
  CHECK_THROWS_WITH(OutputFile(folder.write("file", "") / "model"), Says("cannot write"));
  CHECK_THROWS_WITH(OutputFile(folder.path()), Says("cannot write"));
  CHECK_THROWS_WITH(OutputFile(folder / "absent/"), Says("cannot write"));
  CHECK_THROWS_WITH(OutputFile(""), Says("cannot write"));
  CHECK(folder.names() == Names{"file"});
}

TEST_CASE("Running out of room is an error, and the old file stays") {
  TemporaryFolder folder;
  const fs::path path = folder.write("model", "old");
  const int status = status_of([&] {
    const rlimit room{100, 100};
    setrlimit(RLIMIT_FSIZE, &room);
    (void)std::signal(SIGXFSZ, SIG_IGN);
    save(path, std::string(1000, 'x'));
  });
  CHECK(WEXITSTATUS(status) == 1);
  CHECK(read_file(path) == "old");
  CHECK(folder.names() == Names{"model"});
}

TEST_CASE("A process that is killed while writing leaves the old file and nothing else") {
  TemporaryFolder folder;
  const fs::path path = folder.write("model", "old");
  const int status = status_of([&] {
    OutputFile file(path);
    file.write("new");
    (void)std::raise(SIGKILL);
  });
  CHECK(WIFSIGNALED(status));
  CHECK(read_file(path) == "old");
  if (has_unnamed_files(folder.path())) CHECK(folder.names() == Names{"model"});
}

TEST_CASE("Opening a file a thousand times leaks neither files nor descriptors") {
  const TemporaryFolder folder;
  const int status = status_of([&] {
    const rlimit descriptors{100, 100};
    setrlimit(RLIMIT_NOFILE, &descriptors);
    for (int i = 0; i < 1000; ++i) OutputFile(folder / "model").write("never committed");
  });
  CHECK(status == 0);
  CHECK(folder.names().empty());
}

TEST_CASE("A symbolic link stays a link, whether or not its target exists yet") {
  TemporaryFolder folder;
  if (GENERATE(true, false)) folder.write("target", "old");
  fs::create_symlink("target", folder / "link");
  save(folder / "link", "new");
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(read_file(folder / "target") == "new");
}

}  // namespace sepset::test
