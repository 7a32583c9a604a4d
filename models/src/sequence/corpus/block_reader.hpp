#pragma once

#include <functional>
#include <optional>

#include "corpus/file_shape.hpp"

namespace sepset {

// Some whole sequences of a file.
struct Block {
  Text text;
  const FileShape* shape = nullptr;  // Null while the file has shown no rows.
  Corpus corpus;
  std::vector<std::string_view> rows;  // Of each token, in `text`.
  std::vector<std::size_t> ends;       // Of each sequence in `text`, with the line that ends it.

  // The line of the file that holds this token.
  [[nodiscard]] std::size_t line_of(std::size_t token) const;
};

// Fills in the block's corpus and rows.
void parse_rows(Block& block);

struct BlockSteps {
  std::function<void(FileShape&, const Text& sample)> assign_fields;
  // Runs on any thread, after parsing. What it returns is then run in the order of the file.
  std::function<std::function<void()>(Block&)> process;
  std::size_t growth =
      1;  // About how many times larger a block becomes; it is cut that much smaller.
};

// Cuts a file into blocks, and parses and processes them side by side, in bounded memory. If
// the needs have a document length, each block begins and ends with a document.
void for_each_block(const std::filesystem::path& path, const ReadOptions& options,
                    const CorpusNeeds& needs, const BlockSteps& steps);

}  // namespace sepset
