#pragma once

#include <cmath>
#include <cstdint>
#include <sepset/graph/support/random.hpp>
#include <vector>

// A made-up photograph of a flower, with the output of a made-up classifier.
struct Scene {
  static constexpr std::size_t width = 320;
  static constexpr std::size_t height = 240;
  static constexpr std::size_t pixels = width * height;
  enum Label : std::uint8_t { sky, petals, plant, soil, labels };

  std::vector<std::uint8_t> rgb = std::vector<std::uint8_t>(pixels * 3);  // [y][x][colour]
  std::vector<float> logits = std::vector<float>(labels * pixels);        // [label][y][x]
  std::vector<std::uint8_t> truth = std::vector<std::uint8_t>(pixels);

  Scene() {
    constexpr double colours[labels][3] = {
        {120, 170, 220}, {225, 130, 150}, {70, 140, 70}, {120, 95, 65}};
    sepset::Random random(1);
    for (std::size_t p = 0; p < pixels; ++p) {
      const std::size_t y = p / width;
      truth[p] = label_at(p % width, y);
      for (std::size_t c = 0; c < 3; ++c) {
        rgb[3 * p + c] = colours[truth[p]][c] + 0.08 * y + random.uniform(-12, 12);
      }
    }
    // Like a network, the classifier sees only coarse cells, and it errs in some.
    for (std::size_t y = 0; y < height; y += cell) {
      for (std::size_t x = 0; x < width; x += cell) classify(y * width + x, random);
    }
  }

  template <class Labels>
  [[nodiscard]] double share_wrong(const Labels& found) const {
    std::size_t wrong = 0;
    for (std::size_t p = 0; p < pixels; ++p) wrong += found[p] == truth[p] ? 0 : 1;
    return static_cast<double>(wrong) / pixels;
  }

 private:
  static constexpr std::size_t cell = 10;

  static Label label_at(double x, double y) {
    const double angle = std::atan2(y - 80, x - 160);
    if (std::hypot(x - 160, y - 80) < 44 + 20 * std::cos(7 * angle)) return petals;
    if (y > 200 + 8 * std::sin(x / 30)) return soil;
    const bool is_stem = y > 80 && std::abs(x - 160 - 10 * std::sin(y / 25)) < 3;
    const bool is_leaf = std::hypot((x - 195) / 40, (y - 165 + 0.4 * (x - 195)) / 11) < 1;
    return is_stem || is_leaf ? plant : sky;
  }

  void classify(std::size_t corner, sepset::Random& random) {
    const auto pixel = [=](std::size_t k) { return corner + k / cell * width + k % cell; };
    for (std::size_t label = 0; label < labels; ++label) {
      double logit = random.uniform(-1.5, 1.5);
      for (std::size_t k = 0; k < cell * cell; ++k) logit += truth[pixel(k)] == label ? 0.02 : 0;
      for (std::size_t k = 0; k < cell * cell; ++k) logits[label * pixels + pixel(k)] = logit;
    }
  }
};
