#include "learned/dense_crf.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learned/products.hpp"
#include "sepset/graph/support/simd.hpp"

namespace sepset::learned {
namespace {

constexpr std::size_t num_steps = 10;
constexpr double loss_floor = 0.03;
// Of the weight for agreeing. It is penalised far less than what tells the labels apart.
constexpr double agreement_scale = 4;

GaussianKernel kernel_of(KernelWidths widths, const ImageView& colours) {
  return widths.colour > 0 ? GaussianKernel::bilateral(widths.position, colours, widths.colour)
                           : GaussianKernel::spatial(widths.position);
}

DenseField field_of(const ImageView& scores, std::span<const KernelWidths> kernels,
                    const auto* affinities, const ImageView& colours) {
  DenseField field{UnaryCosts::from_scores(scores)};
  const std::size_t labels = scores.channels();
  std::vector<double> costs(labels * labels);
  for (const KernelWidths widths : kernels) {
    for (double& cost : costs) cost = -*affinities++;
    field.terms.push_back({kernel_of(widths, colours), 1, Compatibility::matrix(labels, costs)});
  }
  return field;
}

// Carries the gradient of a loss back through Q' = softmax(unary + Sum_k K_k Q affinity_k).
class Backward {
 public:
  Backward(const DenseExample& example, std::size_t labels)
      : example_(example),
        labels_(labels),
        by_q_(pixels_ * stride_, 0),
        by_logits_(pixels_ * labels),
        filtered_(pixels_ * labels),
        wide_q_(pixels_ * stride_, 0),
        matrix_(labels * stride_) {}

  float& by_probability(std::size_t pixel, State label) { return by_q_[pixel * stride_ + label]; }

  void through_softmax(const PixelMarginals& q, auto* by_unary) {
    for (std::size_t p = 0; p < pixels_; ++p) {
      const float* const own = &q.probabilities[p * labels_];
      const float* const slope = &by_q_[p * stride_];
      const float mean = std::inner_product(own, own + labels_, slope, 0.0F);
      for (std::size_t a = 0; a < labels_; ++a) {
        // What is too faint to matter is dropped before it can become subnormal, and slow.
        const float value = own[a] > 1e-12F ? own[a] * (slope[a] - mean) : 0;
        by_logits_[p * labels_ + a] = std::abs(value) > 1e-15F ? value : 0;
      }
    }
    for (std::size_t k = 0; k < by_logits_.size(); ++k) by_unary[k] += by_logits_[k];
  }

  void through_messages(const PixelMarginals& q, const auto* affinities, auto* by_affinities) {
    for (std::size_t p = 0; p < pixels_; ++p) {
      for (std::size_t a = 0; a < labels_; ++a) {
        const float value = q.probabilities[p * labels_ + a];
        wide_q_[p * stride_ + a] = value > 1e-12F ? value : 0;
      }
    }
    std::ranges::fill(by_q_, 0.0F);
    const Strided filtered{filtered_.data(), pixels_, labels_, labels_};
    for (const GaussianFilter& filter : example_.filters) {
      filter.apply_transposed(by_logits_, filtered_, pool_);
      std::ranges::fill(matrix_, 0.0F);
      add_product(filtered.transposed(), wide_q_.data(), matrix_.data(), stride_);
      for (std::size_t a = 0; a < labels_; ++a) {
        for (std::size_t b = 0; b < labels_; ++b) {
          *by_affinities++ += matrix_[a * stride_ + b];
          matrix_[a * stride_ + b] = static_cast<float>(*affinities++);
        }
      }
      add_product(filtered, matrix_.data(), by_q_.data(), stride_);
    }
  }

 private:
  const DenseExample& example_;
  std::size_t labels_;
  std::size_t stride_ = padded(labels_);
  std::size_t pixels_ = example_.shape.pixels();
  ThreadPool pool_{1};
  Buffer<float> by_q_, by_logits_, filtered_, wide_q_, matrix_;
};

}  // namespace

DenseResult solve_dense_crf(const DenseCrfWeights& weights, const Planes& colours,
                            Buffer<float> scores, const ImageLabelOptions& options) {
  const std::size_t labels = weights.bias.size();
  for (std::size_t at = 0; at < scores.size(); at += labels) {
    for (std::size_t a = 0; a < labels; ++a)
      scores[at + a] = static_cast<float>(weights.trust * scores[at + a] + weights.bias[a]);
  }
  return mean_field(
      field_of({scores, colours.shape, labels}, weights.kernels, weights.affinities.data(),
               colours.view()),
      {.budget = options.budget, .max_iterations = num_steps, .marginals = options.marginals});
}

DenseExample::DenseExample(std::span<const KernelWidths> kernels, const Planes& colours,
                           std::span<const float> all_scores, std::span<const State> all_labels,
                           std::span<const double> importances, std::size_t step) {
  const GridShape& full = colours.shape;
  shape = {(full.width - 1) / step + 1, (full.height - 1) / step + 1};
  const std::size_t first = full.pixel((full.width - 1) % step / 2, (full.height - 1) % step / 2);
  const std::size_t labels = importances.size();
  for (std::size_t y = 0; y < shape.height; ++y) {
    for (std::size_t x = 0; x < shape.width; ++x) {
      const std::size_t p = first + full.pixel(x * step, y * step);
      const std::span<const float> own = all_scores.subspan(p * labels, labels);
      scores.insert(scores.end(), own.begin(), own.end());
      truth.push_back(all_labels[p]);
    }
  }
  const std::size_t labelled = truth.size() - std::ranges::count(truth, unmarked);
  for (const State label : truth)
    counts.push_back(label == unmarked ? 0 : static_cast<float>(importances[label] / labelled));

  Strides strides = colours.view().strides();
  strides.x *= static_cast<std::ptrdiff_t>(step);
  strides.y *= static_cast<std::ptrdiff_t>(step);
  const ImageView lattice(colours[0] + first, shape, colours.channels, strides);
  for (KernelWidths widths : kernels) {
    widths.position /= static_cast<double>(step);
    filters.emplace_back(kernel_of(widths, lattice), shape, ThreadPool(1));
  }
}

void DenseProblem::for_each_term(auto visit) const {
  std::size_t weight = 1 + labels_;
  for (std::size_t k = 0; k < kernels_.size(); ++k) {
    const std::size_t agreement = weight++;
    const auto entry = [&](std::size_t a, std::size_t b) {
      return (k * labels_ + a) * labels_ + b;
    };
    for (std::size_t a = 0; a < labels_; ++a) {
      visit(agreement, entry(a, a), agreement_scale);
      for (std::size_t b = a; b < labels_; ++b, ++weight) {
        visit(weight, entry(a, b), 1.0);
        if (a != b) visit(weight, entry(b, a), 1.0);
      }
    }
  }
}

DenseCrfWeights DenseProblem::unpack(std::span<const double> weights) const {
  DenseCrfWeights result{kernels_, 1 + weights[0]};
  result.bias.assign(&weights[1], &weights[1] + labels_);
  result.affinities.assign(kernels_.size() * labels_ * labels_, 0);
  for_each_term([&](std::size_t weight, std::size_t affinity, double factor) {
    result.affinities[affinity] += factor * weights[weight];
  });
  return result;
}

template <class T>
void DenseProblem::Steps<T>::potentials(std::size_t example, std::span<const T> weights,
                                        T /*threshold*/, std::span<T> out) {
  const Buffer<float>& scores = problem_.examples_[example].scores;
  for (std::size_t at = 0; at < scores.size(); at += problem_.labels_) {
    for (std::size_t a = 0; a < problem_.labels_; ++a)
      out[at + a] = (1 + weights[0]) * scores[at + a] + weights[1 + a];
  }
  const std::span<T> affinities = out.subspan(scores.size());
  std::ranges::fill(affinities, 0);
  problem_.for_each_term([&](std::size_t weight, std::size_t affinity, double factor) {
    affinities[affinity] += static_cast<T>(factor) * weights[weight];
  });
}

template <class T>
void DenseProblem::Steps<T>::adjoint(std::size_t example, std::span<const T> values, T scale,
                                     std::span<T> weights) {
  const Buffer<float>& scores = problem_.examples_[example].scores;
  std::vector<double> sums(1 + problem_.labels_, 0);
  for (std::size_t at = 0; at < scores.size(); at += problem_.labels_) {
    sums[0] += std::inner_product(&scores[at], &scores[at] + problem_.labels_, &values[at], T{0});
    for (std::size_t a = 0; a < problem_.labels_; ++a) sums[1 + a] += values[at + a];
  }
  for (std::size_t k = 0; k < sums.size(); ++k) weights[k] += scale * static_cast<T>(sums[k]);
  problem_.for_each_term([&](std::size_t weight, std::size_t affinity, double factor) {
    weights[weight] += scale * static_cast<T>(factor) * values[scores.size() + affinity];
  });
}

template <class T>
double DenseProblem::Steps<T>::marginals(std::size_t example, std::span<const T> potentials,
                                         std::span<T> out) {
  const DenseExample& image = problem_.examples_[example];
  const std::size_t labels = problem_.labels_;
  const T* const affinities = potentials.data() + image.scores.size();
  // The filters stand in for the kernels, whose widths are then not read.
  const std::vector<KernelWidths> stand_ins(image.filters.size(), {1, 0});
  DenseMeanField engine(
      field_of({potentials.data(), image.shape, labels}, stand_ins, affinities, {}),
      {.budget = {.threads = 1}, .filters = image.filters});
  std::vector<PixelMarginals> history;
  for (std::size_t step = 0; step < num_steps; ++step) {
    if (!out.empty()) history.push_back(engine.marginals());
    engine.step();
  }
  history.push_back(engine.marginals());

  Backward backward(image, labels);
  double loss = 0;
  for (std::size_t p = 0; p < image.truth.size(); ++p) {
    if (image.truth[p] == unmarked) continue;
    const double raised = history.back()[p][image.truth[p]] + loss_floor;
    loss -= image.counts[p] * std::log(raised / (1 + loss_floor));
    backward.by_probability(p, image.truth[p]) = static_cast<float>(-image.counts[p] / raised);
  }
  if (out.empty()) return loss;
  std::ranges::fill(out, 0);
  for (std::size_t step = num_steps; step > 0; --step) {
    backward.through_softmax(history[step], out.data());
    backward.through_messages(history[step - 1], affinities, out.data() + image.scores.size());
  }
  backward.through_softmax(history[0], out.data());
  return loss;
}

template class DenseProblem::Steps<float>;
template class DenseProblem::Steps<double>;

}  // namespace sepset::learned
