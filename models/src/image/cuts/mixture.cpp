#include "cuts/mixture.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace sepset::interactive {
namespace {

constexpr std::size_t max_samples = 4096;
constexpr double noise_variance =
    4;                          // Added to each channel's, so that flat colours have a density.
constexpr int refinements = 2;  // Rounds of giving each sample to its likeliest component.

using Members = std::vector<std::uint32_t>;

struct Cluster {
  Members members;
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;

  Cluster(const Planes& samples, Members given) : members(std::move(given)) {
    const auto size = static_cast<double>(members.size());
    Eigen::MatrixXd points(members.size(), samples.channels);
    for (Eigen::Index c = 0; c < points.cols(); ++c) {
      for (Eigen::Index k = 0; k < points.rows(); ++k) points(k, c) = samples[c][members[k]];
    }
    mean = points.colwise().mean();
    points.rowwise() -= mean.transpose();
    covariance = points.transpose().lazyProduct(points) / size;
  }

  // By power iteration, from the channel that varies most.
  [[nodiscard]] Eigen::VectorXd principal_axis() const {
    Eigen::Index widest = 0;
    covariance.diagonal().maxCoeff(&widest);
    Eigen::VectorXd axis = covariance.col(widest);
    for (int k = 0; k < 8; ++k) axis = covariance.lazyProduct(axis).normalized().eval();
    return axis;
  }
  [[nodiscard]] double scatter() const { return covariance.trace() * members.size(); }
};

// Steps of the golden ratio spread a sample evenly without falling in with the image's width.
Planes sample_of(const Planes& colours, std::span<const std::uint32_t> pixels) {
  Planes samples({std::min(pixels.size(), max_samples), 1}, colours.channels);
  for (std::size_t k = 0; k < samples.shape.width; ++k) {
    const std::uint64_t fraction = static_cast<std::uint32_t>(k * 0x9e37'79b9);
    const std::size_t pixel =
        pixels[pixels.size() > max_samples ? fraction * pixels.size() >> 32 : k];
    for (std::size_t c = 0; c < colours.channels; ++c) samples[c][k] = colours[c][pixel];
  }
  return samples;
}

// Halves the most scattered cluster across its principal axis, over and over (Orchard and Bouman,
// 1991). Unlike k-means, it needs no random start.
std::vector<Cluster> split_into(std::size_t count, const Planes& samples) {
  Members all(samples.shape.width);
  std::iota(all.begin(), all.end(), 0);
  std::vector<Cluster> clusters;
  clusters.emplace_back(samples, std::move(all));
  while (clusters.size() < count) {
    Cluster& widest = *std::ranges::max_element(clusters, {}, &Cluster::scatter);
    const Eigen::VectorXd axis = widest.principal_axis();
    std::array<Members, 2> halves;
    for (const std::uint32_t k : widest.members) {
      double side = 0;
      for (Eigen::Index c = 0; c < axis.size(); ++c)
        side += axis[c] * (samples[c][k] - widest.mean[c]);
      halves[side > 0 ? 1 : 0].push_back(k);
    }
    if (halves[0].empty() || halves[1].empty()) break;
    widest = Cluster(samples, std::move(halves[0]));
    clusters.emplace_back(samples, std::move(halves[1]));
  }
  return clusters;
}

// With covariance L L', the exponent is -|L^-1 (z - mean)|^2 / 2.
std::vector<float> terms_of(const std::vector<Cluster>& clusters, std::size_t num_samples) {
  std::vector<float> terms;
  for (const Cluster& cluster : clusters) {
    const Eigen::Index channels = cluster.mean.size();
    const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(channels, channels);
    const Eigen::LLT<Eigen::MatrixXd> factor(cluster.covariance + noise_variance * identity);
    const Eigen::MatrixXd whitening = factor.matrixL().solve(identity);
    const double weight = static_cast<double>(cluster.members.size()) / num_samples;
    terms.push_back(std::log(weight) + whitening.diagonal().array().log().sum());
    for (Eigen::Index c = 0; c < channels; ++c) {
      terms.push_back(-whitening.row(c).dot(cluster.mean) * std::sqrt(0.5));
      for (Eigen::Index k = 0; k <= c; ++k) terms.push_back(whitening(c, k) * std::sqrt(0.5));
    }
  }
  return terms;
}

}  // namespace

Mixture::Mixture(const Planes& colours, std::span<const std::uint32_t> pixels,
                 std::size_t components) {
  const Planes samples = sample_of(colours, pixels);
  const std::size_t size = samples.shape.width;
  std::vector<Cluster> clusters = split_into(components, samples);
  terms_ = terms_of(clusters, size);
  std::vector<float> costs(size);
  std::vector<float> best(size);
  for (int round = 0; round < refinements; ++round) {
    evaluate(samples, 0, costs, best.data());
    std::vector<Members> members(clusters.size());
    for (std::uint32_t k = 0; k < size; ++k)
      members[static_cast<std::size_t>(best[k])].push_back(k);
    clusters.clear();
    for (Members& some : members) {
      if (!some.empty()) clusters.emplace_back(samples, std::move(some));
    }
    terms_ = terms_of(clusters, size);
  }
}

void Mixture::costs(const Planes& colours, std::size_t first, std::span<float> to) const {
  evaluate(colours, first, to, nullptr);
}

}  // namespace sepset::interactive
