#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "sepset/graph/support/enum_names.hpp"
#include "sepset/graph/support/text_reader.hpp"
#include "sepset/models/sequence/hmm/model.hpp"

namespace sepset {
namespace {

using Json = nlohmann::json;
using Shape = std::vector<std::size_t>;

Json parse(const Text& text) {
  constexpr int max_depth = 6;
  std::set<std::string> keys;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& item) {
    if (depth > max_depth) throw InputError(text.file, 0, "the lists are nested too deeply.");
    if (event == Json::parse_event_t::key && !keys.insert(item.get<std::string>()).second)
      throw InputError(text.file, 0, fmt::format("the key {} is repeated.", item.dump()));
    return true;
  };
  const auto cause = [](std::string_view what) {
    return "an HMM is one JSON object: " + printable(what.substr(what.find(' ') + 1, 200));
  };
  try {
    return Json::parse(text.content, watch, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::parse_error& error) {
    const std::size_t end = std::max<std::size_t>(error.byte, 1) - 1;
    throw InputError(text.file, 1 + count_lines(std::string_view(text.content).substr(0, end)),
                     cause(error.what()));
  } catch (const Json::exception& error) {
    throw InputError(text.file, 0, cause(error.what()));
  }
}

// 6, 6.0 and "6" are one name.
std::string name_in(const Json& item) {
  if (item.is_number_float()) return fmt::format("{}", item.get<double>());
  return item.is_string() ? item.get<std::string>() : item.dump();
}

double number_in(const Json& item, std::string_view key) {
  if (item.is_number()) return item.get<double>();
  if (item.is_string()) {
    Fields parts;
    split_on('/', item.get_ref<const std::string&>(), parts);
    const auto above = parse_real(trim(parts.front()));
    const auto below = parts.size() == 1 ? 1.0 : parse_real(trim(parts.back()));
    if (parts.size() <= 2 && above && below && *below > 0) return *above / *below;
  }
  throw Error(fmt::format(R"("{}" holds {} where a number or a fraction such as "1/6" belongs.)",
                          key, in_quotes(name_in(item))));
}

// A list of one item may be written as that item.
void flatten(const Json& item, std::span<const std::size_t> shape, std::string_view key,
             std::vector<double>& numbers) {
  if (shape.empty()) return numbers.push_back(number_in(item, key));
  if (item.is_array() && item.size() == shape[0]) {
    for (const Json& each : item) flatten(each, shape.subspan(1), key, numbers);
  } else if (shape[0] == 1) {
    flatten(item, shape.subspan(1), key, numbers);
  } else {
    throw Error(fmt::format("\"{}\" has {} where a list of {} belongs.", key,
                            item.is_array() ? fmt::format("a list of {}", item.size())
                                            : fmt::format("a {}", item.type_name()),
                            shape[0]));
  }
}

std::size_t count_numbers(const Json& item) {
  if (!item.is_array()) return 1;
  return item.empty() ? 0 : item.size() * count_numbers(item[0]);
}

// Each key is taken once, and those that are left over are unknown.
class ModelReader {
 public:
  explicit ModelReader(Json object) : object_(std::move(object)) {
    if (!object_.is_object()) throw Error("an HMM is one JSON object, in { }.");
  }

  Hmm read() {
    Hmm model;
    HmmParameters& hmm = model.parameters;
    states_ = has("states") && object_["states"].is_number() ? count("states", 0) : 0;
    model.states = names("states");
    states_ = std::max(states_, model.states.size());
    if (states_ == 0 && has("transitions")) states_ = object_["transitions"].size();
    if (states_ == 0) throw Error(R"("states" must give their number, or a list of their names.)");
    hmm.num_states = states_;
    hmm.start = distributions("start", {states_});
    hmm.transitions = distributions("transitions", {states_, states_});
    model.columns = names("columns");
    const EmissionKind kind = choice("emissions", EmissionKind::poisson, implied_kind());
    if (kind == EmissionKind::categorical) {
      hmm.emissions = categorical(model.symbols);
    } else if (kind == EmissionKind::poisson) {
      const std::size_t size = width_of("rates", states_, model.columns.size());
      hmm.emissions = PoissonEmissions{size, array("rates", {states_, size})};
    } else {
      hmm.emissions = gaussian(kind == EmissionKind::mixture, model.columns.size());
    }
    if (object_.empty()) return model;
    throw Error(fmt::format("unknown key {}. With {} emissions, the keys are {}.",
                            in_quotes(object_.begin().key()), name_of(kind),
                            fmt::join(known_, ", ")));
  }

 private:
  [[nodiscard]] bool has(const std::string& key) const { return object_.contains(key); }

  Json take(const std::string& key) {
    known_.insert(key);
    Json item = has(key) ? std::move(object_[key]) : Json();
    object_.erase(key);
    return item;
  }

  std::size_t count(const std::string& key, std::size_t otherwise) {
    const Json item = take(key);
    if (item.is_null()) return otherwise;
    const double number = number_in(item, key);
    if (number >= 1 && number <= HmmParameters::max_states && number == std::floor(number))
      return static_cast<std::size_t>(number);
    throw Error(fmt::format("\"{}\" is a whole number from 1 to {}, not {}.", key,
                            HmmParameters::max_states, number));
  }

  template <class Enum>
  Enum choice(const std::string& key, Enum last, Enum otherwise) {
    const Json item = take(key);
    if (item.is_string()) return enum_named(item.get<std::string>(), last);
    if (item.is_null()) return otherwise;
    throw Error(fmt::format("\"{}\" is one of {}.", key, fmt::join(enum_names(last), ", ")));
  }

  std::vector<std::string> names(const std::string& key) {
    const Json list = take(key);
    std::vector<std::string> names;
    std::set<std::string> seen;
    for (const Json& item : list) {
      names.push_back(name_in(item));
      if (!list.is_array() || item.is_structured() || item.is_null() || names.back().empty())
        throw Error(fmt::format("\"{}\" must be a list of names.", key));
      if (!seen.insert(names.back()).second)
        throw Error(fmt::format("\"{}\" has {} twice.", key, in_quotes(names.back())));
    }
    return names;
  }

  std::vector<double> array(const std::string& key, const Shape& shape) {
    const Json item = take(key);
    std::vector<double> numbers;
    if (!item.is_null()) flatten(item, shape, key, numbers);
    return numbers;
  }

  // Rows that were rounded as they were typed are made to add up to 1.
  std::vector<double> distributions(const std::string& key, const Shape& shape) {
    std::vector<double> numbers = array(key, shape);
    for (std::size_t at = 0; at < numbers.size(); at += shape.back()) {
      const std::span row(&numbers[at], shape.back());
      const double sum = std::accumulate(row.begin(), row.end(), 0.0);
      if (std::abs(sum - 1) < 1e-12 || std::abs(sum - 1) > 0.005) continue;
      for (double& probability : row) probability /= sum;
    }
    return numbers;
  }

  [[nodiscard]] EmissionKind implied_kind() const {
    if (has("rates")) return EmissionKind::poisson;
    if (has("weights") || has("components")) return EmissionKind::mixture;
    return has("means") ? EmissionKind::gaussian : EmissionKind::categorical;
  }

  // The length of the key's rows, unless that is known already.
  std::size_t width_of(const std::string& key, std::size_t rows, std::size_t known) {
    if (known > 0) return known;
    return has(key) ? std::max<std::size_t>(count_numbers(object_[key]) / rows, 1) : 1;
  }

  CategoricalEmissions categorical(std::vector<std::string>& symbols) {
    symbols = names("symbols");
    if (symbols.empty() && has("probabilities"))
      throw Error(R"("symbols" must list the names of the symbols.)");
    const std::size_t size = std::max<std::size_t>(symbols.size(), 1);
    return {size, distributions("probabilities", {states_, size})};
  }

  GaussianEmissions gaussian(bool is_mixture, std::size_t columns) {
    GaussianEmissions emissions;
    Shape shape = {states_};
    if (is_mixture) {
      emissions.components =
          count("components", width_of("weights", states_, has("weights") ? 0 : 2));
      shape.push_back(emissions.components);
      emissions.weights = distributions("weights", shape);
    }
    const std::string sized_by = has("means") ? "means" : "variances";
    emissions.dimensions = width_of(sized_by, states_ * emissions.components, columns);
    emissions.covariance = choice("covariance", Covariance::tied,
                                  has("covariances") ? Covariance::full : Covariance::diagonal);
    shape.push_back(emissions.dimensions);
    emissions.means = array("means", shape);
    if (emissions.has_matrices()) shape.push_back(emissions.dimensions);
    emissions.covariances = array(emissions.has_matrices() ? "covariances" : "variances", shape);
    return emissions;
  }

  Json object_;
  std::set<std::string> known_;
  std::size_t states_ = 0;
};

Hmm read_checked(const std::filesystem::path& path, void (HmmParameters::*check)() const) {
  const Text text = read_text(path);
  Json object = parse(text);
  try {
    Hmm model = ModelReader(std::move(object)).read();
    (model.parameters.*check)();
    return model;
  } catch (const Error& error) {
    throw InputError(text.file, 0, error.what());
  }
}

}  // namespace

Hmm read_hmm(const std::filesystem::path& path) {
  Hmm model = read_checked(path, &HmmParameters::check);
  model.name_states();
  return model;
}

Hmm read_starting_values(const std::filesystem::path& path) {
  return read_checked(path, &HmmParameters::check_given);
}

}  // namespace sepset
