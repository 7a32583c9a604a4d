#pragma once

#include "sepset/graph/support/error.hpp"
#include "sepset/learning/problem.hpp"

namespace sepset::learned {

// A problem with a few dense weights, for L-BFGS. Derived::Steps<Scalar> is its evaluator.
template <class Derived>
class PlainProblem : public Problem {
 public:
  [[nodiscard]] std::span<const Band> bands() const override { return {}; }
  [[nodiscard]] std::span<const float> curvature_hints() const override { return {}; }
  [[nodiscard]] Change measure(std::size_t /*example*/, std::span<const float> /*marginals*/,
                               std::span<const float> /*change*/) const override {
    throw Error("dual ascent does not suit the models of images.");
  }

 private:
  friend Derived;
  PlainProblem() = default;

  [[nodiscard]] std::unique_ptr<Evaluator<float>> make_evaluator(
      std::type_identity<float> /*scalar*/) const override {
    return std::make_unique<typename Derived::template Steps<float>>(self());
  }
  [[nodiscard]] std::unique_ptr<Evaluator<double>> make_evaluator(
      std::type_identity<double> /*scalar*/) const override {
    return std::make_unique<typename Derived::template Steps<double>>(self());
  }
  [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }
};

template <class T>
class PlainEvaluator : public Evaluator<T> {
 public:
  void best(std::size_t /*example*/, std::span<const T> /*potentials*/,
            std::vector<std::uint32_t>& /*selected*/) override {
    throw Error("learning from mistakes does not suit the models of images.");
  }
};

}  // namespace sepset::learned
