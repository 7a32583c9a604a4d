#pragma once

#include <span>
#include <string>
#include <vector>

#include "sepset/models/study/record.hpp"
#include "sepset/models/study/study_run.hpp"

namespace sepset {

// Runs jobs side by side, the costliest first, and reports the progress. Each returns its name.
void run_jobs(std::span<const double> costs, const StudyRun& run,
              const std::function<std::string(std::size_t job)>& work);

// The same for jobs of like cost that give rows. These come back in the order of the jobs.
[[nodiscard]] std::vector<Record> collect_rows(
    std::size_t jobs, const StudyRun& run,
    const std::function<std::vector<Record>(std::size_t job)>& work);

// Unrelated seeds for the parts of a run. They are short enough for a spreadsheet to keep them
// whole.
[[nodiscard]] std::uint64_t seed_of(std::uint64_t seed, std::uint64_t part);

// Throws, naming the setting, unless low <= value <= high.
void require_range(std::string_view setting, double value, double low, double high);

}  // namespace sepset
