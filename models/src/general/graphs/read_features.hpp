#pragma once

#include <string>

#include "sepset/graph/files/json.hpp"
#include "sepset/models/sequence/corpus.hpp"

namespace sepset {

// Takes the word null, if that comes next.
[[nodiscard]] bool accept_null(Scanner& scanner);

// Adds the JSON value that comes next to the open row of `features`.
//
//   ["a", "b"]  [0.5, 2]  {"n": 2, "yes": true, "no": false, "word": "dog", "in": {"x": 1}}
//    a, b        0, 1       n       yes          nothing      word=dog       in.x
class FeatureReader {
 public:
  FeatureReader(Scanner& scanner, NamedAttributes& features)
      : scanner_(scanner), features_(features) {}

  void read();

 private:
  void read_value(std::size_t depth);
  void read_list(std::size_t depth);
  void read_object(std::size_t depth);
  void add_string();

  Scanner& scanner_;
  NamedAttributes& features_;
  std::string path_;  // The keys and indices that lead to the value.
  std::string storage_;
};

}  // namespace sepset
