#include "sepset/graph/support/text_reader.hpp"

#include <sys/stat.h>

#include <fstream>
#include <future>

#include "sepset/graph/support/random.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace sepset::test {
namespace {

using namespace std::string_literals;

constexpr std::size_t read_size = 1 << 15;

std::string text_of(std::string_view bytes, const std::string& encoding = {}) {
  TemporaryFolder folder;
  return read_text(folder.write("in.txt", bytes), encoding).content;
}

std::string random_lines(std::size_t size) {
  Random random(size);
  std::string text(size, '\n');
  for (std::size_t i = 0; i + 1 < size; ++i) text[i] = "abcdefghijklmno\n"[random.below(16)];
  return text;
}

}  // namespace

TEST_CASE("Every kind of line end becomes LF, and blank lines stay") {
  const auto* bytes = GENERATE("A\tx\n\nB\ty\n", "A\tx\r\n\r\nB\ty\r\n", "A\tx\r\rB\ty\r",
                               "A\tx\r\r\n\r\r\nB\ty\r\r\n", "A\tx\n\r\nB\ty");
  CHECK(text_of(bytes) == "A\tx\n\nB\ty\n");
}

TEST_CASE("A last line needs no newline, and an empty file has no lines") {
  CHECK(text_of("A\tx") == "A\tx\n");
  CHECK(text_of("A") == "A\n");
  CHECK(text_of("\n") == "\n");
  CHECK(text_of("").empty());
  CHECK(text_of("\xEF\xBB\xBF").empty());
  CHECK(text_of("\xFF\xFE").empty());
}

TEST_CASE("A byte-order mark is skipped, and overrules the encoding named") {
  const std::string encoding = GENERATE("", "latin1");
  CHECK(text_of("\xEF\xBB\xBFà地\n", encoding) == "à地\n");
  CHECK(text_of("\xFF\xFE\xE0\0\x30\x57\r\0\n\0"s, encoding) == "à地\n");
  CHECK(text_of("\xFE\xFF\0\xE0\xD8\x3D\xDE\x00"s, encoding) == "à😀\n");
  CHECK(text_of("\xFF\xFE\0\0\xE0\0\0\0"s, encoding) == "à\n");
  CHECK(text_of("\0\0\xFE\xFF\0\0\0\xE0"s, encoding) == "à\n");
}

TEST_CASE("A named encoding is decoded") {
  CHECK(text_of("citt\xE0 \x80\n", "windows-1252") == "città €\n");
  CHECK(text_of("\xB5\xD8\xC3\xFB", "gb18030") == "地名\n");
  CHECK(text_of("a\0\n\0"s, "utf-16le") == "a\n");
  // This decoder holds each letter back in case an accent follows.
  CHECK(text_of("Hanoi", "windows-1258") == "Hanoi\n");
  CHECK_THROWS_WITH(text_of("a", "no-such"), Says("unknown encoding \"no-such\""));
}

TEST_CASE("Bytes that do not decode are an error with the line and the option") {
  const std::string bad = GENERATE("\xE9", "\xC3", "\xC0\x80", "\xED\xA0\x80", "\xF8\x88\x80\x80");
  CHECK_THROWS_WITH(text_of("a\r\n\rcaf" + bad + "\nb\n"),
                    Says("in.txt:3: ") && Says("--encoding"));
  CHECK_THROWS_WITH(text_of(std::string(100'000, '\n') + bad), Says("in.txt:100001: "));
  CHECK_THROWS_WITH(text_of("a\n" + bad, "ascii"), Says("in.txt:2: ") && Says("not valid ascii"));
}

TEST_CASE("UTF-16 without a mark, or cut within a character, is an error") {
  CHECK_THROWS_WITH(text_of("a\0\n\0"s), Says("in.txt:1: ") && Says("--encoding utf-16le"));
  CHECK_THROWS_WITH(text_of("\xFF\xFEx\0\n\0y"s), Says("in.txt:2: ") && Says("UTF-16LE"));
}

TEST_CASE("Line ends and characters may straddle two reads") {
  const auto shift = GENERATE(range(0U, 12U));
  CAPTURE(shift);
  const std::string line(read_size - shift, 'x');
  CHECK((text_of(line + "😀\r\n\r\r\ny\r\rz") == line + "😀\n\ny\n\nz\n"));
  CHECK((text_of(line + "\xB5\xD8\r\n", "gb18030") == line + "地\n"));
  CHECK((text_of(gzip(line + "😀\r\ny")) == line + "😀\ny\n"));
  CHECK((text_of(line + line + line) == line + line + line + '\n'));
}

TEST_CASE("A line without end is refused before it fills the memory") {
  const std::string megabyte = gzip(std::string(1 << 20, 'x'));
  std::string bytes = gzip("first\n");
  for (std::size_t i = 0; i <= TextReader::max_line_bytes >> 20; ++i) bytes += megabyte;
  CHECK_THROWS_WITH(text_of(bytes), Says("in.txt:2: the line is longer"));
}

TEST_CASE("Gzip data are read, in one member or several") {
  const auto size = GENERATE(as<std::size_t>(), 0, 1, read_size, read_size + 1, 10 * read_size);
  CAPTURE(size);
  const std::string text = random_lines(size);
  CHECK((text_of(gzip(text)) == text));
  CHECK((text_of(gzip(text) + gzip("") + gzip(text)) == text + text));
  CHECK(text_of(gzip("\xFF") + gzip("\xFE\xE0\0"s)) == "à\n");
}

TEST_CASE("Gzip data that are cut short or damaged are an error") {
  std::string bytes = gzip(random_lines(100));
  for (std::size_t size = 2; size < bytes.size(); ++size) {
    CHECK_THROWS_WITH(text_of(bytes.substr(0, size)), Says("in.txt: the gzip data are cut short"));
  }
  CHECK_THROWS_WITH(text_of(bytes + "trailer"), Says("damaged"));
  bytes[bytes.size() - 6] ^= 1;
  CHECK_THROWS_WITH(text_of(bytes), Says("damaged"));
}

TEST_CASE("A missing file or a folder is an error that names it") {
  const TemporaryFolder folder;
  CHECK_THROWS_WITH(read_text(folder / "absent"), Says("absent: cannot read"));
  CHECK_THROWS_AS(read_text(folder.path()), InputError);
}

TEST_CASE("Lines from a pipe are given as soon as they arrive") {
  const TemporaryFolder folder;
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  auto opening = std::async(std::launch::async, [&] {
    std::ofstream pipe(folder / "pipe");
    pipe << "one\ntw" << std::flush;
    return pipe;
  });
  TextReader reader(folder / "pipe");
  std::ofstream pipe = opening.get();
  std::string content;
  CHECK(reader.append_lines(content));
  CHECK(content == "one\n");
  CHECK(reader.file().is_waiting());

  pipe << "o";
  pipe.close();
  CHECK(reader.append_lines(content));
  CHECK_FALSE(reader.append_lines(content));
  CHECK(content == "one\ntwo\n");
  CHECK(reader.lines_read() == 2);
}

TEST_CASE("Lines know their numbers, and drop the marks of files that were joined") {
  const Text text{"a\n\n\xEF\xBB\xBFz\n", "joined.txt", 10};
  std::vector<std::string> seen;
  for (Lines lines(text); lines.next();) seen.emplace_back(lines.error(lines.line()).what());
  CHECK(seen == std::vector{"joined.txt:10: a"s, "joined.txt:11: "s, "joined.txt:12: z"s});
}

}  // namespace sepset::test
