#include "tables/contraction.hpp"

#include <algorithm>
#include <cmath>

#include "sepset/inference/results.hpp"
#include "tables/loop_nest.hpp"

namespace sepset {
namespace {

constexpr std::size_t largest_plain = 1024;  // All in products.
constexpr std::size_t smallest_shared = 1 << 16;
constexpr std::size_t between_checks = 1 << 22;

struct Job {
  const LoopNest& nest;
  const ContractionKernels& kernels;
  const double* a;
  const double* b;
  const Deadline& deadline;
};

// One thread's buffers.
struct alignas(64) Worker {
  void start(const LoopNest& nest, const Finish& settings) {
    make_room(sums, nest.access[LoopNest::out].rows.size() * nest.padded_tile);
    copied_from = {};
    finish = settings;
  }

  // Where the kernel finds the block of an input that starts at `from`.
  const double* fetch(const LoopNest& nest, std::size_t table, const double* from) {
    const LoopNest::Access& input = nest.access[table];
    if (input.lie != LoopNest::Lie::scattered) return from;
    Buffer<double>& copy = copies[table];
    if (std::exchange(copied_from[table], from) == from) return copy.data();
    make_room(copy, input.tiles.size() * nest.padded_tile);
    double* to = copy.data();
    for (const std::size_t tile : input.tiles) {
      for (std::size_t k = 0; k < nest.tile; ++k) to[k] = from[tile + input.lanes[k]];
      to += nest.padded_tile;
    }
    return copy.data();
  }

  // Sums one block of the output over a range of the outer terms.
  void sum(const Job& job, const Odometer& row, std::size_t begin, std::size_t end) {
    const LoopNest& nest = job.nest;
    const LoopNest::Access& of_a = nest.access[LoopNest::a];
    Odometer term(nest.outer_terms, begin);
    const auto input = [&](std::size_t table, const double* data) {
      return fetch(nest, table, data + row.offset(table) + term.offset(table));
    };
    for (std::size_t k = begin; k < end; ++k, term.advance()) {
      job.kernels.multiply(nest, input(LoopNest::a, job.a), input(LoopNest::b, job.b), sums.data(),
                           k == begin);
      count(nest.tile * of_a.rows.size() * of_a.terms.size(), job.deadline);
    }
  }

  void count(std::size_t products, const Deadline& deadline) {
    unchecked += products + largest_plain;
    if (unchecked < between_checks) return;
    unchecked = 0;
    if (deadline.passed()) throw OutOfTime();
  }

  Buffer<double> sums;
  std::array<Buffer<double>, 3> copies;
  std::array<const double*, 3> copied_from = {};
  Finish finish;
  std::size_t unchecked = between_checks;
};

}  // namespace

struct Contractor::Workspace {
  const FactorGraph& graph;
  const ThreadPool& pool;
  std::vector<Worker> workers = std::vector<Worker>(pool.size());
  Axes axes;
  LoopNest nest;
  Finish finish;

  void run_blocks(const Job& job, double* out, std::size_t products) {
    const std::size_t rows = joint_states(nest.outer_rows);
    const std::size_t terms = joint_states(nest.outer_terms);
    const auto team = std::span(workers).first(products < smallest_shared ? 1 : workers.size());
    for (Worker& worker : team) worker.start(nest, finish);
    const auto store = [&](Worker& worker, const Odometer& row) {
      job.kernels.store(nest, worker.sums.data(), out + row.offset(LoopNest::out), worker.finish);
    };
    const auto do_rows = [&](std::size_t part, std::size_t begin, std::size_t end) {
      for (Odometer row(nest.outer_rows, begin); begin < end; ++begin, row.advance()) {
        team[part].sum(job, row, 0, terms);
        store(team[part], row);
      }
    };
    if (team.size() == 1) {
      do_rows(0, 0, rows);
    } else if (rows >= terms || rows >= 8 * team.size() || terms < team.size()) {
      pool.for_ranges(rows, do_rows);
    } else {
      const std::size_t size = nest.access[LoopNest::out].rows.size() * nest.padded_tile;
      for (std::size_t k = 0; k < rows; ++k) {
        const Odometer row(nest.outer_rows, k);
        pool.for_ranges(terms, [&](std::size_t part, std::size_t begin, std::size_t end) {
          team[part].sum(job, row, begin, end);
        });
        for (Worker& other : team.subspan(1)) {
          job.kernels.add(other.sums.data(), team[0].sums.data(), size);
        }
        store(team[0], row);
      }
    }
    for (const Worker& worker : team) {
      finish.peak = std::max(finish.peak, worker.finish.peak);
      finish.has_rounded = finish.has_rounded || worker.finish.has_rounded;
    }
  }
};

Contractor::Contractor(const FactorGraph& graph, const ThreadPool& pool)
    : workspace_(new Workspace{graph, pool}) {
  start_rounding(Rounding::up);
}

Contractor::~Contractor() = default;

void Contractor::contract(Semiring semiring, Table& out, const Table& a, const Table& b,
                          const Deadline& deadline) {
  auto& [graph, pool, workers, axes, nest, finish] = *workspace_;
  if (semiring == Semiring::scaled) {
    const double peak = a.peak * b.peak;
    const int shift = peak > 0 ? std::ilogb(peak) : 0;
    finish.scale = std::ldexp(1, -shift);
    out.exponent = a.exponent + b.exponent + shift;
  }
  finish.peak = forbidden;
  find_axes(graph, {out.scope, a.scope, b.scope}, axes);
  const std::size_t products = joint_states(axes);
  const ContractionKernels& kernels = contraction_kernels(semiring);
  if (products <= largest_plain) {
    nest.plan_plainly(axes, out.scope.size());
    kernels.plain(nest, a.data, b.data, out.data, finish);
    workers[0].count(products, deadline);
  } else {
    nest.plan(axes);
    workspace_->run_blocks({nest, kernels, a.data, b.data, deadline}, out.data, products);
  }
  out.peak = finish.peak;
}

void Contractor::exponentiate(std::span<double> values) {
  workspace_->finish.scale = 1;
  contraction_kernels(Semiring::scaled).exponentiate(values, workspace_->finish);
}

void Contractor::start_rounding(Rounding rounding) {
  workspace_->finish = {.rounded_weight = rounding == Rounding::up ? smallest_weight : 0};
}

bool Contractor::has_rounded() const { return workspace_->finish.has_rounded; }

}  // namespace sepset
