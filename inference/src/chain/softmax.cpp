#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "chain/softmax.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>

#include "chain/semirings-inl.hpp"
#include "sepset/inference/softmax.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {
namespace {

// `scores`, which begin at label `first`, with -inf in the padding.
template <class V>
HWY_INLINE V without_padding(V scores, std::size_t first, std::size_t labels) {
  const auto is_label = hn::FirstN(hn::DFromV<V>(), labels - std::min(first, labels));
  return hn::IfThenElse(is_label, scores, splat(-infinity<hn::TFromV<V>>));
}

// Z = exp(peak) total
template <class T>
struct RowSum {
  T peak;
  T total;
};

// out = exp(row - peak)
template <class T>
HWY_INLINE RowSum<T> exponentiate_row(const T* row, std::size_t labels, auto stride, T* out) {
  const auto score = [=](std::size_t j)
                         HWY_ATTR { return without_padding(load(row + j), j, labels); };
  const T peak = MaxPlus<T>::total(stride, score);
  const Vec<T> shift = splat(MaxPlus<T>::inverse(peak));
  return {peak, Scaled<T>::total(stride, [&](std::size_t j) HWY_ATTR {
            const Vec<T> scaled = exp_or_zero(hn::Add(score(j), shift));
            store(scaled, out + j);
            return scaled;
          })};
}

// Subtracts log Z(i) from previous[i]. A label that nothing may follow is left as it is.
void subtract_exactly(const float* matrix, const float* row, std::size_t labels, float* previous) {
  const std::size_t stride = padded(labels);
  for (std::size_t i = 0; i < labels; ++i, matrix += stride) {
    previous[i] +=
        MaxPlus<float>::inverse(LogSum<float>::total(stride, [=](std::size_t j) HWY_ATTR {
          return without_padding(hn::Add(load(matrix + j), load(row + j)), j, labels);
        }));
  }
}

}  // namespace

template <class T>
double softmax_rows(std::span<const T> scores, std::size_t labels, T* out, bool keeps_rows) {
  return with_stride<T>(padded(labels), [&](auto stride) HWY_ATTR {
    double log_partition = 0;
    double product = 1;  // Of totals, which are from 1 to `labels`: one logarithm serves many.
    for (std::size_t at = 0; at < scores.size(); at += stride) {
      T* const row = keeps_rows ? out + at : out;
      const auto [peak, total] = exponentiate_row(&scores[at], labels, stride, row);
      const Vec<T> share = splat(1 / total);
      for (std::size_t j = 0; j < stride; j += lanes<T>)
        store(hn::Mul(load(row + j), share), row + j);
      log_partition += peak;
      product *= total;
      if (product > 1e250) log_partition += std::log(std::exchange(product, 1));
    }
    return log_partition + std::log(product);
  });
}

// With a shared matrix, all of a position's Z are one product of scaled probabilities. They are
// summed again in logs if one of them is so small that underflow may have touched it.
void normalise_locally(const BasicChain<float>& chain, const float* scaled, const float* peaks,
                       float* scratch, float* states) {
  constexpr float smallest_safe = 1e-25F;
  const std::size_t labels = chain.num_labels;
  const std::size_t stride = chain.stride;
  float* const sums = scratch + stride;
  const auto try_scaled = [&](const float* row, float* previous) HWY_ATTR {
    const Vec<float> peak = splat(exponentiate_row(row, labels, stride, scratch).peak);
    Vec<float> lowest = splat(1.0F);
    for_each_block<float>(stride, [&](std::size_t offset, auto vectors) HWY_ATTR {
      Vec<float> block[vectors];
      Scaled<float>::product({scratch, scaled + offset, labels, stride}, block);
      for (std::size_t v = 0; v < vectors; ++v) {
        lowest = hn::Min(lowest, block[v]);
        store(block[v], sums + offset + v * lanes<float>);
      }
    });
    if (!hn::AllTrue(Tag<float>(), hn::Gt(lowest, splat(smallest_safe)))) return false;
    for (std::size_t i = 0; i < stride; i += lanes<float>) {
      const auto log_sum = hn::Add(hn::Log(Tag<float>(), load(sums + i)), load(peaks + i));
      store(hn::Sub(load(previous + i), hn::Add(log_sum, peak)), previous + i);
    }
    return true;
  };

  const auto [peak, total] = exponentiate_row(states, labels, stride, scratch);
  const float shift = MaxPlus<float>::inverse(peak + std::log(total));
  for (std::size_t j = 0; j < labels; ++j) states[j] += shift;

  const std::size_t matrix_step = chain.shares_transitions() ? 0 : labels * stride;
  for (std::size_t t = 1; t < chain.length; ++t) {
    float* const row = states + t * stride;
    if (scaled != nullptr && try_scaled(row, row - stride)) continue;
    subtract_exactly(&chain.transitions[(t - 1) * matrix_step], row, labels, row - stride);
  }
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sepset {

template <class T>
double softmax_rows(std::span<const T> scores, std::size_t num_labels, std::span<T> out) {
  static const auto kernel = SEPSET_DISPATCH(softmax_rows<T>);
  if (!out.empty()) return kernel(scores, num_labels, out.data(), true);
  Buffer<T> row(padded(num_labels));
  return kernel(scores, num_labels, row.data(), false);
}

template double softmax_rows(std::span<const float>, std::size_t, std::span<float>);
template double softmax_rows(std::span<const double>, std::size_t, std::span<double>);

// The padding, and a label that nothing may follow, get 1s, so as not to look like underflow.
LocalNormaliser::LocalNormaliser(std::span<const float> transitions, std::size_t num_labels)
    : peaks_(padded(num_labels), 0),
      scaled_(transitions.size(), 1),
      scratch_(2 * peaks_.size(), 0) {
  const std::size_t stride = peaks_.size();
  for (std::size_t from = 0; from * stride < transitions.size(); ++from) {
    const auto row = transitions.subspan(from * stride, num_labels);
    const float peak = std::ranges::max(row);
    if (peak == forbidden) continue;
    peaks_[from] = peak;
    for (std::size_t to = 0; to < num_labels; ++to)
      scaled_[to * stride + from] = std::exp(row[to] - peak);
  }
}

void LocalNormaliser::normalise(const BasicChain<float>& chain, std::span<float> states) {
  static const auto kernel = SEPSET_DISPATCH(normalise_locally);
  if (chain.length == 0) return;
  kernel(chain, scaled_.empty() ? nullptr : scaled_.data(), peaks_.data(), scratch_.data(),
         states.data());
}

}  // namespace sepset
#endif
