// Compiles the kernels of belief propagation and mean field for every target, and picks one.

#include "local/kernels.hpp"

#include "sepset/graph/support/simd_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "local/kernels.cpp"
#include <hwy/foreach_target.h>

#include "local/table_fields-inl.hpp"
#include "local/table_messages-inl.hpp"

namespace sepset::HWY_NAMESPACE {

template <class T>
constexpr local::MessageKernels<T> message_kernels = {update_blocks<SumProductRing, T>,
                                                      update_blocks<MaxProductRing, T>,
                                                      evaluate_blocks<T>, exponentiate<T>};
constexpr local::FieldKernels field_kernels = {update_fields, bound_of_fields};
constexpr std::size_t vector_bytes = lanes<double> > 1 ? lanes<double> * sizeof(double) : 0;

}  // namespace sepset::HWY_NAMESPACE

#if HWY_ONCE
namespace sepset {

std::size_t local::vector_bytes() { return *SEPSET_DISPATCH(vector_bytes); }

template <class T>
const local::MessageKernels<T>& local::message_kernels() {
  return *SEPSET_DISPATCH(message_kernels<T>);
}
template const local::MessageKernels<float>& local::message_kernels();
template const local::MessageKernels<double>& local::message_kernels();

const local::FieldKernels& local::field_kernels() { return *SEPSET_DISPATCH(field_kernels); }

}  // namespace sepset
#endif
