#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "sepset/graph/support/list_view.hpp"
#include "sepset/learning/graph/schema.hpp"

namespace sepset {

// The weights of a general CRF, as sparse rows of (column, weight). Group after group, there are
// the rows of the bias's matrix, whether it has one or not, and then those of each feature's; see
// GraphSchema::Cell. Within a row the columns rise. A weight that is 0 may be listed or not.
class GraphWeights {
 public:
  static constexpr std::uint32_t bias = std::numeric_limits<std::uint32_t>::max();  // As a feature.

  struct Weight {
    GroupId group;
    std::uint32_t feature;
    std::vector<State> states;  // The first of those that are tied to it.
    float value;
  };

  GraphWeights() = default;
  // Those not listed are 0.
  explicit GraphWeights(GraphSchema schema, ListView<Weight> weights = {});
  // From what the next four return. Throws unless they fit together and every weight is finite.
  GraphWeights(GraphSchema schema, Buffer<std::uint32_t> starts, Buffer<std::uint16_t> columns,
               Buffer<float> values);

  [[nodiscard]] const GraphSchema& schema() const { return schema_; }
  [[nodiscard]] const Buffer<std::uint32_t>& starts() const { return starts_; }  // Rows, and one.
  [[nodiscard]] const Buffer<std::uint16_t>& columns() const { return columns_; }
  [[nodiscard]] const Buffer<float>& values() const { return values_; }

  // 0 if there is no such weight. Throws if there is no such group, feature or state.
  [[nodiscard]] float weight(GroupId group, std::uint32_t feature, ListView<State> states) const;
  // Visits those that are not 0, in order.
  void for_each(const std::function<void(const Weight&)>& visit) const;
  // How many are not 0.
  [[nodiscard]] std::size_t num_active() const;

 private:
  // Its row is counted among all rows.
  [[nodiscard]] GraphSchema::Cell locate(GroupId group, std::uint32_t feature,
                                         std::span<const State> states) const;
  void check_rows() const;

  GraphSchema schema_;
  std::vector<std::size_t> first_rows_ = {0};  // Of each group, and the total.
  Buffer<std::uint32_t> starts_ = {0};
  Buffer<std::uint16_t> columns_;
  Buffer<float> values_;
};

}  // namespace sepset
