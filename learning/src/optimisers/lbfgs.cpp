// L-BFGS (Liu and Nocedal, 1989) and, with an l1 penalty, OWL-QN (Andrew and Gao, 2007).

#include "optimisers/curvature_history.hpp"
#include "optimisers/descent.hpp"

namespace sepset {
namespace {

template <class T>
class LimitedMemoryBfgs final : public Descent<T> {
 public:
  using History = CurvatureHistory<T>;
  static constexpr std::size_t num_vectors = Descent<T>::num_vectors + 2 * History::capacity;

  LimitedMemoryBfgs(const FitContext& context, const Buffer<double>& start)
      : Descent<T>(context, start) {}

  bool step() override {
    const auto turn = [&](Chunk c, Buffer<T>& slope) {
      if (!history_.empty()) history_.multiply(c, slope);
    };
    while (this->move(turn, !history_.empty()) == 0) {
      if (history_.empty()) return false;
      history_.clear();
    }
    using Products = typename History::Products;
    auto& pair = history_.push(this->size());
    const Products products = this->survey(Products::Zero().eval(), [&](Chunk c, Products& sum) {
      this->write_secant(c, pair.s, pair.y);
      history_.add_products(c, c(this->slope()).data(), sum);
    });
    if (!history_.solve(products)) history_.clear();
    return true;
  }

 private:
  History history_;
};

}  // namespace

template <class T>
void lbfgs(const FitContext& context, double tolerance, FitResult& result) {
  using Method = LimitedMemoryBfgs<T>;
  require_memory(static_cast<double>(result.weights.size() * Method::num_vectors * sizeof(T)),
                 "L-BFGS");
  Method method(context, result.weights);
  result.algorithm = context.options.l1 > 0 ? Algorithm::owlqn : Algorithm::lbfgs;
  run_batch<T>(context, method, tolerance, result);
}

template void lbfgs<float>(const FitContext&, double, FitResult&);
template void lbfgs<double>(const FitContext&, double, FitResult&);

}  // namespace sepset
