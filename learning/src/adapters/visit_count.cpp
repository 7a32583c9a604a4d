#include "adapters/forwarding.hpp"
#include "sepset/learning/adapted_problems.hpp"

namespace sepset {
namespace {

template <class T>
class CountingEvaluator final : public ForwardingEvaluator<T> {
 public:
  CountingEvaluator(const Problem& problem, std::atomic<std::size_t>& visits)
      : ForwardingEvaluator<T>(problem), visits_(&visits) {}

  double marginals(std::size_t example, std::span<const T> potentials, std::span<T> out) override {
    ++*visits_;
    return this->inner().marginals(example, potentials, out);
  }
  void best(std::size_t example, std::span<const T> potentials,
            std::vector<std::uint32_t>& selected) override {
    ++*visits_;
    this->inner().best(example, potentials, selected);
  }
  bool differentiate(std::size_t example, std::span<const T> potentials,
                     std::span<const T> direction, std::span<T> marginals) override {
    return this->inner().differentiate(example, potentials, direction, marginals);
  }

 private:
  std::atomic<std::size_t>* visits_;
};

class CountingProblem final : public ForwardingProblem {
 public:
  CountingProblem(std::unique_ptr<Problem> problem, std::atomic<std::size_t>& visits)
      : ForwardingProblem(std::move(problem)), visits_(&visits) {}

 private:
  [[nodiscard]] std::unique_ptr<Evaluator<float>> make_evaluator(
      std::type_identity<float> /*scalar*/) const override {
    return std::make_unique<CountingEvaluator<float>>(inner(), *visits_);
  }
  [[nodiscard]] std::unique_ptr<Evaluator<double>> make_evaluator(
      std::type_identity<double> /*scalar*/) const override {
    return std::make_unique<CountingEvaluator<double>>(inner(), *visits_);
  }

  std::atomic<std::size_t>* visits_;
};

}  // namespace

std::unique_ptr<Problem> with_visit_count(std::unique_ptr<Problem> problem,
                                          std::atomic<std::size_t>& visits) {
  return std::make_unique<CountingProblem>(std::move(problem), visits);
}

}  // namespace sepset
