#include "sepset/graph/support/text_reader.hpp"

#include <fmt/core.h>
#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

#include "sepset/graph/support/strings.hpp"

namespace sepset {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t read_size = std::size_t{1} << 15;
constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> byte_order_marks{{
    {utf8_mark, ""},
    {"\xFF\xFE\0\0"sv, "UTF-32LE"},
    {"\0\0\xFE\xFF"sv, "UTF-32BE"},
    {"\xFF\xFE", "UTF-16LE"},
    {"\xFE\xFF", "UTF-16BE"},
}};

// Any run of CRs before an LF belongs to it; any other CR ends a line by itself.
void append_with_plain_line_ends(std::string_view text, std::string& out) {
  for (std::size_t at = 0; (at = text.find('\r')) != std::string_view::npos;) {
    const std::size_t end = std::min(text.find_first_not_of('\r', at), text.size());
    out += text.substr(0, at);
    text.remove_prefix(end);
    if (!text.starts_with('\n')) out.append(end - at, '\n');
  }
  out += text;
}

// The length of the part that is surely whole lines. A final CR may yet be followed by an LF.
std::size_t whole_lines(std::string_view text) {
  return text.substr(0, text.find_last_not_of('\r') + 1).find_last_of("\r\n") + 1;
}

bool is_ascii_text(std::string_view text) {
  unsigned char bits = 0;
  for (const char c : text) bits |= static_cast<unsigned char>(c | (c - 1));  // NUL sets all.
  return bits < 0x80;
}

}  // namespace

class TextReader::Decoder {
 public:
  explicit Decoder(const std::string& encoding) : handle_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<std::intptr_t>(handle_) == -1) {
      throw Error(fmt::format("unknown encoding {}; `iconv -l` lists them.", in_quotes(encoding)));
    }
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { iconv_close(handle_); }

  // Moves all whole characters from `bytes` to `text`. False if it met an invalid one.
  bool decode(std::string& bytes, std::string& text) {
    std::array<char, read_size> decoded;
    char* in = bytes.data();
    std::size_t in_left = bytes.size();
    int status = E2BIG;
    while (status == E2BIG) {
      char* out = decoded.data();
      std::size_t out_left = decoded.size();
      status = iconv(handle_, &in, &in_left, &out, &out_left) == SIZE_MAX ? errno : 0;
      text.append(decoded.data(), out);
    }
    bytes.erase(0, bytes.size() - in_left);
    return status != EILSEQ;
  }

  // Some decoders hold a letter back in case an accent follows.
  void finish(std::string& text) {
    std::array<char, 64> held{};
    char* out = held.data();
    std::size_t out_left = held.size();
    iconv(handle_, nullptr, nullptr, &out, &out_left);
    text.append(held.data(), out);
  }

 private:
  iconv_t handle_;
};

TextReader::TextReader(const std::filesystem::path& path, std::string encoding)
    : file_(path), encoding_(std::move(encoding)) {}

TextReader::~TextReader() = default;

void TextReader::choose_decoder() {
  for (const auto& [mark, encoding] : byte_order_marks) {
    if (!undecoded_.starts_with(mark)) continue;
    encoding_ = encoding;
    undecoded_.erase(0, mark.size());
    break;
  }
  if (!encoding_.empty()) decoder_ = std::make_unique<Decoder>(encoding_);
  started_ = true;
}

bool TextReader::read_more() {
  std::array<char, read_size> bytes;
  const std::size_t count = file_.read_some(bytes);
  undecoded_.append(bytes.data(), count);
  if (!started_) {
    const auto may_become = [&](const auto& entry) { return entry.first.starts_with(undecoded_); };
    if (count > 0 && std::ranges::any_of(byte_order_marks, may_become)) return true;
    choose_decoder();
  }
  if (!decoder_) {
    pending_ += undecoded_;
    undecoded_.clear();
  } else if (!decoder_->decode(undecoded_, pending_) || (count == 0 && !undecoded_.empty())) {
    fail_after(pending_, fmt::format("the text is not valid {}. Name its encoding with --encoding.",
                                     encoding_));
  } else if (count == 0) {
    decoder_->finish(pending_);
  }
  return count > 0;
}

void TextReader::fail_after(std::string_view good_text, std::string_view cause) const {
  std::string lines;
  append_with_plain_line_ends(good_text, lines);
  throw InputError(file_.name(), lines_read_ + count_lines(lines) + 1, cause);
}

void TextReader::check_utf8(std::string_view lines) const {
  if (is_ascii_text(lines)) return;
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(lines.data());
  for (std::size_t at = 0; at < lines.size();) {
    utf8proc_int32_t code = bytes[at];
    const auto rest = static_cast<utf8proc_ssize_t>(lines.size() - at);
    const auto length = code < 0x80 ? 1 : utf8proc_iterate(bytes + at, rest, &code);
    if (length < 0 || code == 0) {
      fail_after(lines.substr(0, at),
                 fmt::format("byte 0x{:02X} is not UTF-8 text. If this is a text file, name its "
                             "encoding, as in --encoding {}.",
                             bytes[at], code == 0 ? "utf-16le" : "windows-1252"));
    }
    at += static_cast<std::size_t>(length);
  }
}

bool TextReader::append_lines(std::string& content) {
  std::size_t length = 0;
  while (length == 0) {
    if (pending_.size() > max_line_bytes) {
      fail_after({},
                 fmt::format("the line is longer than the limit of {} MB.", max_line_bytes >> 20));
    }
    const std::size_t searched = pending_.empty() ? 0 : pending_.size() - 1;
    if (!read_more()) {
      if (pending_.empty()) return false;
      length = pending_.size();
    } else if (const std::size_t found = whole_lines(std::string_view(pending_).substr(searched))) {
      length = searched + found;
    }
  }
  const std::string_view lines(pending_.data(), length);
  check_utf8(lines);
  const std::size_t start = content.size();
  append_with_plain_line_ends(lines, content);
  if (!content.ends_with('\n')) content += '\n';
  lines_read_ += count_lines(std::string_view(content).substr(start));
  pending_.erase(0, length);
  return true;
}

Text read_text(const std::filesystem::path& path, std::string encoding) {
  TextReader reader(path, std::move(encoding));
  Text text{.file = reader.file().name()};
  while (reader.append_lines(text.content)) {
  }
  return text;
}

bool Lines::next() {
  if (rest_.empty()) return false;
  line_ = rest_.substr(0, rest_.find('\n'));
  rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
  // Files that were joined end to end have their marks at the start of a line.
  if (line_.starts_with(utf8_mark) && line_.size() > utf8_mark.size() &&
      !is_blank(line_[utf8_mark.size()])) {
    line_.remove_prefix(utf8_mark.size());
  }
  ++number_;
  return true;
}

}  // namespace sepset
