// Sweeps colour by colour, with the vector kernels.

#include <numeric>

#include "local/potentials.hpp"
#include "sampling/kernels.hpp"

namespace sepset::sampling {
namespace {

using local::Block;

class ColourWalker final : public Walker {
 public:
  ColourWalker(const FactorGraph& graph, const local::Layout& layout,
               const local::Potentials<float>& potentials, const ThreadPool* pool)
      : graph_(graph),
        layout_(layout),
        pool_(pool),
        states_(layout.sizes().sites + layout.lanes(), 0),
        sums_(layout.sizes().rows, 0.0F),
        // The margin keeps the threads out of one another's cache lines.
        scratch_(pool != nullptr ? pool->size() : 1,
                 Buffer<float>(layout.sizes().longest_row + 256)),
        view_{&layout, potentials.unary.data(), potentials.tables.data(), states_.data()} {}

  void set(const Assignment& assignment) override {
    for (Variable v = 0; v < assignment.size(); ++v) {
      states_[layout_.site(v)] = static_cast<std::int32_t>(assignment[v]);
    }
  }

  void get(Assignment& assignment) const override {
    assignment.resize(graph_.num_variables());
    for (Variable v = 0; v < assignment.size(); ++v) {
      assignment[v] = static_cast<State>(states_[layout_.site(v)]);
    }
  }

  void sweep(Random& random, const Softening& softening, bool record) override {
    ChainView view = view_;
    view.sums = record ? sums_.data() : nullptr;
    view.softening = softening;
    view.key = next_seed(random);
    for (std::size_t k = 0; k < layout_.num_classes(); ++k) {
      share(layout_.blocks(k), [&](std::size_t part, std::span<const Block> own) {
        kernels_.draw(view, own, scratch_[part].data());
      });
    }
  }

  void drain(std::span<double> sums) override {
    auto next = sums.begin();
    for (Variable v = 0; v < graph_.num_variables(); ++v) {
      const Block& block = layout_.block_of(v);
      const float* const row = &sums_[layout_.address(v, 0)];
      for (std::size_t s = 0; s < block.states; ++s) *next++ += row[s * block.width];
    }
    std::ranges::fill(sums_, 0.0F);
  }

  [[nodiscard]] double log_ratio(const Softening& from, const Softening& to) const override {
    ChainView view = view_;
    view.softening = from;
    std::vector<double> parts(scratch_.size());
    share(layout_.blocks(), [&](std::size_t part, std::span<const Block> own) {
      parts[part] = kernels_.log_ratio(view, own, to);
    });
    return std::accumulate(parts.begin(), parts.end(), 0.0);
  }

 private:
  void share(std::span<const Block> blocks, const auto& task) const {
    pool_ != nullptr ? layout_.in_parallel(*pool_, blocks, task) : task(0, blocks);
  }

  const ChainKernels& kernels_ = chain_kernels();
  const FactorGraph& graph_;
  const local::Layout& layout_;
  const ThreadPool* pool_;
  Buffer<std::int32_t> states_;
  Buffer<float> sums_;
  std::vector<Buffer<float>> scratch_;
  ChainView view_;
};

class ColourSampler final : public Sampler {
 public:
  ColourSampler(const FactorGraph& graph, const Budget& budget, const ThreadPool& pool,
                const local::Arrangements* kept)
      : graph_(graph),
        layout_((kept != nullptr ? *kept : own_)
                    .by_colour(graph, local::layout_options<float>(budget))),
        potentials_(local::load_potentials<float>(graph, layout_, pool)) {}

  [[nodiscard]] GibbsScheme scheme() const override { return GibbsScheme::colours; }

  [[nodiscard]] double cost() const override {
    double total = 30;
    for (const Block& block : layout_.blocks()) {
      const std::size_t vectors = block.row_length / layout_.lanes();
      total += static_cast<double>(15 + vectors * (4 + 3 * std::size_t{block.num_slots}));
    }
    return total;
  }

  [[nodiscard]] std::unique_ptr<Walker> walker(const ThreadPool* pool) const override {
    return std::make_unique<ColourWalker>(graph_, layout_, potentials_, pool);
  }

 private:
  const FactorGraph& graph_;
  local::Arrangements own_;
  const local::Layout& layout_;
  local::Potentials<float> potentials_;
};

}  // namespace

std::unique_ptr<Sampler> colour_sampler(const FactorGraph& graph, const Budget& budget,
                                        const ThreadPool& pool, const local::Arrangements* kept) {
  return std::make_unique<ColourSampler>(graph, budget, pool, kept);
}

}  // namespace sepset::sampling
