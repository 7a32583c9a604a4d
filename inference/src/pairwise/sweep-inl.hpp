// One sweep over a pairwise graph, in any semiring. Compiled once per target.

#if defined(SEPSET_PAIRWISE_SWEEP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEPSET_PAIRWISE_SWEEP_INL
#undef SEPSET_PAIRWISE_SWEEP_INL
#else
#define SEPSET_PAIRWISE_SWEEP_INL
#endif

#include "chain/recursion-inl.hpp"
#include "log_sum.hpp"
#include "pairwise/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace sepset::HWY_NAMESPACE {

// Each variable v sends along the edges e that lead on in the sweep's direction:
//
//   cavity(v, e) = scores(v) Times_{f != e} incoming(v, f)
//   incoming(u, e) = cavity(v, e) table(e) / peak(e)
//
// With z(v) for the total of scores(v) times all that comes in, minus the Bethe free energy is then
//
//   Sum_v log z(v) + Sum_{v, e} log (peak(e) / z(v)).
//
// That is stationary at a fixed point, so its error is of the second order. No factor of a scaled
// product exceeds 1, and so underflow is harmless while every sum stays above accuracy_floor().
template <class Ring, class T, class Stride>
class PairSweep {
 public:
  HWY_INLINE PairSweep(pairwise::Workspace<T>& work, const pairwise::SweepRequest<T>& request,
                       Stride stride)
      : request_(request),
        stride_(stride),
        slots_(work.plan->slots.data()),
        matrices_(work.matrices.data()),
        scores_((is_scaled ? work.scaled_scores : work.log_scores).data()),
        incoming_(work.incoming.data()),
        peaks_(work.peaks.data()),
        cavities_(work.cavities.data()),
        belief_(work.scratch.data()),
        product_(belief_ + stride) {}

  HWY_INLINE pairwise::SweepResult run(const pairwise::Plan& plan) {
    const std::size_t count = plan.num_nodes();
    for (std::size_t k = 0; k < count; ++k) {
      const pairwise::Node* const node = &plan.nodes[request_.forward ? k : count - 1 - k];
      const Range earlier{node->first_slot, node->first_later};
      const Range later{node->first_later, node[1].first_slot};
      visit(*node, request_.forward ? earlier : later, request_.forward ? later : earlier);
    }
    const double change = lane_max(change_);
    if constexpr (!is_scaled) return {log_sum_, change};
    const double log_partition = factors_.log();
    const Vec<T> floor = splat(accuracy_floor<T>(stride_));
    return {log_partition, change,
            std::isfinite(log_partition) && hn::AllTrue(Tag<T>(), hn::Ge(smallest_, floor))};
  }

 private:
  static constexpr bool is_scaled = std::is_same_v<Ring, Scaled<T>>;

  struct Range {
    std::uint32_t begin;
    std::uint32_t end;
  };

  HWY_INLINE void visit(const pairwise::Node& node, Range behind, Range ahead) {
    multiply_out(scores_ + node.variable * stride_, behind, ahead);
    // With one edge ahead, z(v) cancels.
    T total = Ring::one;
    if (request_.beliefs != nullptr || ahead.end - ahead.begin != 1) total = normalise(node);
    count(total);
    const T inverse = Ring::inverse(total);
    for (std::uint32_t s = ahead.begin; s < ahead.end; ++s) {
      const T peak = send(slots_[s], node.states);
      count(is_scaled ? peak * inverse : peak + inverse);
    }
  }

  HWY_INLINE void count(T factor) {
    if constexpr (is_scaled) return factors_.multiply(factor);
    log_sum_ += factor;
  }

  // Writes the cavities of the edges ahead, and the belief. Each cavity is the product of what
  // stands before its edge and what stands after it, since a message of 0 cannot be divided out.
  HWY_INLINE void multiply_out(const T* scores, Range behind, Range ahead) {
    for_each_block<T>(stride_, [&](std::size_t offset, auto vectors) HWY_ATTR {
      Vec<T> running[vectors];
      const auto each = [&](auto step) HWY_ATTR {
        for (std::size_t v = 0; v < vectors; ++v) step(running[v], offset + v * lanes<T>);
      };
      const auto absorb = [&](std::uint32_t s) HWY_ATTR {
        each([&](Vec<T>& x, std::size_t j)
                 HWY_ATTR { x = Ring::times(x, load(incoming_ + s * stride_ + j)); });
      };
      each([&](Vec<T>& x, std::size_t j) HWY_ATTR { x = load(scores + j); });
      for (std::uint32_t s = behind.begin; s < behind.end; ++s) absorb(s);
      for (std::uint32_t s = ahead.begin; s < ahead.end; ++s) {
        T* const cavity = cavities_ + slots_[s].cavity * stride_;
        each([&](Vec<T>& x, std::size_t j) HWY_ATTR { store(x, cavity + j); });
        absorb(s);
      }
      each([&](Vec<T>& x, std::size_t j) HWY_ATTR {
        store(x, belief_ + j);
        x = splat(Ring::one);
      });
      for (std::uint32_t s = ahead.end; s > ahead.begin + 1; --s) {
        absorb(s - 1);
        T* const cavity = cavities_ + slots_[s - 2].cavity * stride_;
        each([&](Vec<T>& x, std::size_t j)
                 HWY_ATTR { store(Ring::times(x, load(cavity + j)), cavity + j); });
      }
    });
  }

  // Returns z(v), and writes the belief as probabilities if they are wanted.
  HWY_INLINE T normalise(const pairwise::Node& node) {
    T peak = 0;
    if constexpr (!is_scaled) peak = exponentiate(belief_, stride_, belief_);
    const T total =
        Scaled<T>::total(stride_, [&](std::size_t j) HWY_ATTR { return load(belief_ + j); });
    smallest_ = hn::Min(splat(total), smallest_);
    if (request_.beliefs != nullptr) {
      T* const row = request_.beliefs + node.variable * stride_;
      const Vec<T> scale = splat(1 / total);
      for (std::size_t j = 0; j < stride_; j += lanes<T>) {
        const Vec<T> belief = hn::Mul(load(belief_ + j), scale);
        if (request_.compare) change_ = hn::Max(change_, hn::Abs(hn::Sub(belief, load(row + j))));
        store(belief, row + j);
      }
    }
    return is_scaled ? total : peak + std::log(total);
  }

  // Returns the message's peak.
  HWY_INLINE T send(const pairwise::Slot& slot, std::size_t states) {
    const T* const cavity = cavities_ + slot.cavity * stride_;
    const T* const matrix = matrices_[slot.matrix];
    for_each_block<T>(stride_, [&](std::size_t offset, auto vectors) HWY_ATTR {
      Vec<T> products[vectors];
      Ring::product({cavity, matrix + offset, states, stride_}, products);
      for (std::size_t v = 0; v < vectors; ++v) {
        smallest_ = hn::Min(products[v], smallest_);
        store(products[v], product_ + offset + v * lanes<T>);
      }
    });
    const T peak =
        MaxPlus<T>::total(stride_, [&](std::size_t j) HWY_ATTR { return load(product_ + j); });
    peaks_[slot.partner] = peak;
    const Vec<T> scale = splat(Ring::inverse(peak));
    T* const row = incoming_ + slot.partner * stride_;
    for (std::size_t j = 0; j < stride_; j += lanes<T>) {
      Vec<T> message = bounded(Ring::times(load(product_ + j), scale));
      if (HWY_UNLIKELY(request_.damping > 0)) {
        message = hn::MulAdd(splat(request_.damping), load(row + j),
                             hn::Mul(splat(1 - request_.damping), message));
      }
      store(message, row + j);
    }
    return peak;
  }

  // Around cycles with zeros a log message can double in each sweep. It must not overflow, for -inf
  // would forbid its state.
  HWY_INLINE static Vec<T> bounded(Vec<T> message) {
    if constexpr (is_scaled) return message;
    const Vec<T> lowest = splat<T>(std::numeric_limits<T>::lowest() * T{0x1p-32});
    return hn::IfThenElse(hn::Eq(message, splat(Ring::zero)), message, hn::Max(message, lowest));
  }

  Vec<T> smallest_ = splat(infinity<T>);
  Vec<T> change_ = splat<T>(0);
  pairwise::SweepRequest<T> request_;
  Stride stride_;
  const pairwise::Slot* slots_;
  const T* const* matrices_;
  const T* scores_;
  T* incoming_;
  T* peaks_;
  T* cavities_;
  T* belief_;
  T* product_;
  LongProduct<T> factors_;
  double log_sum_ = 0;
};

template <class T>
pairwise::SweepResult sweep_pairs(pairwise::Workspace<T>& work, pairwise::Arithmetic arithmetic,
                                  const pairwise::SweepRequest<T>& request) {
  const auto run = [&](auto ring, auto stride) HWY_ATTR {
    return PairSweep<decltype(ring), T, decltype(stride)>(work, request, stride).run(*work.plan);
  };
  const std::size_t stride = work.plan->stride;
  if (arithmetic == pairwise::Arithmetic::log_sum) return run(LogSum<T>(), stride);
  if (arithmetic == pairwise::Arithmetic::max_plus) return run(MaxPlus<T>(), stride);
  return with_stride<T>(stride, [&](auto known) HWY_ATTR { return run(Scaled<T>(), known); });
}

}  // namespace sepset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
