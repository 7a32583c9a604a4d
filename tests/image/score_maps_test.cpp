#include "sepset/models/image/score_maps.hpp"

#include <numeric>

#include "image/encoded.hpp"
#include "sepset/models/image/npy.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace sepset::test {
namespace {

template <class T>
std::string raw(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

struct Arrays : TemporaryFolder {
  std::filesystem::path npy(const std::string& type, const std::string& shape,
                            const std::string& data, bool is_fortran = false) {
    const std::string header = "{'descr': '" + type +
                               "', 'fortran_order': " + (is_fortran ? "True" : "False") +
                               ", 'shape': (" + shape + "), }\n";
    return write("in.npy",
                 "\x93NUMPY" + bytes({1, 0, static_cast<int>(header.size()), 0}) + header + data);
  }
};

const ScoreOptions costs{.kind = ScoreKind::costs};

TEST_CASE_METHOD(Arrays, "Every type and byte order of .npy is obeyed", "[image][npy]") {
  const auto second = [&](const std::string& type, const std::string& data) {
    return read_scores(npy(type, "1, 1, 2", data), {1, 1}, costs).values.at(0, 1);
  };
  CHECK(second("<f8", raw<double>({0, 1e-300})) == 1e-300);
  CHECK(second(">f4", bytes({0, 0, 0, 0, 0x3f, 0xc0, 0, 0})) == 1.5);
  CHECK(second("<f2", bytes({0, 0, 0, 0xc1})) == -2.5);
  CHECK(second("<i8", raw<std::int64_t>({0, -3'000'000'000})) == -3e9);
  CHECK(second(">u2", bytes({0, 0, 1, 44})) == 300);
  CHECK(second("|i1", bytes({0, 254})) == -2);
  CHECK(second("|b1", bytes({0, 1})) == 1);
  CHECK_THROWS_WITH(second("<c8", ""), Says("<c8"));
  CHECK_THROWS_WITH(second("<f4", "1234567"), Says("cut short"));
  CHECK_THROWS_WITH(read_npy(npy("<f8", "500000, 500000, 21", "")), Says("would need 42 TB"));
  CHECK_THROWS_WITH(read_npy(npy("<f8", "0, 3", "")), Says("length"));
  CHECK_THROWS_WITH(read_npy(write("in.npz", "PK\3\4")), Says(".npz"));
}

TEST_CASE_METHOD(Arrays, "The labels' axis is found from the image's shape", "[image][npy]") {
  std::vector<float> counting(24);
  std::iota(counting.begin(), counting.end(), 0);
  const GridShape shape{.width = 3, .height = 2};
  // Label 1 of the pixel x = 2, y = 1.
  const auto probe = [&](const std::string& axes, bool is_fortran = false) {
    return read_scores(npy("<f4", axes, raw(counting), is_fortran), shape, costs).values.at(5, 1);
  };
  CHECK(probe("4, 2, 3") == 11);
  CHECK(probe("1, 4, 2, 3") == 11);
  CHECK(probe("4, 6") == 11);
  CHECK(probe("2, 3, 4") == 21);
  CHECK(probe("4, 2, 3", true) == 21);
  CHECK(probe("2, 3, 4", true) == 11);
  CHECK_THROWS_WITH(probe("4, 3, 2"),
                    Says("needs (labels, 2, 3) or (2, 3, labels). Are its height"));
  CHECK_THROWS_WITH(probe("2, 2, 2, 3"), Says("(2, 2, 2, 3)"));

  const std::filesystem::path cube = npy("<f4", "2, 2, 2", raw(counting));
  CHECK_THROWS_WITH(read_scores(cube, {2, 2}, costs), Says("--label-axis"));
  CHECK(read_scores(cube, {2, 2}, {ScoreKind::costs, ChannelOrder::first}).values.at(0, 1) == 4);
  CHECK(read_scores(cube, {2, 2}, {ScoreKind::costs, ChannelOrder::last}).values.at(0, 1) == 1);
}

TEST_CASE_METHOD(Arrays, "Normalised values tell their kind, and others must be told",
                 "[image][npy]") {
  const auto cost = [&](const std::vector<double>& values) {
    const std::string shape = "1, 1, " + std::to_string(values.size());
    return read_scores(npy("<f8", shape, raw(values)), {1, 1}).unary().cost(0, 1);
  };
  const auto expected = WithinAbs(-std::log(0.8), 1e-6);
  CHECK_THAT(cost({0.2, 0.8, 0}), expected);
  CHECK_THAT(cost({std::log(0.2), std::log(0.8)}), expected);
  CHECK_THAT(cost({-std::log(0.2), -std::log(0.8)}), expected);
  CHECK_THAT(cost({0.8}), expected);
  CHECK_THROWS_WITH(cost({3, -1}), Says("--unary-kind"));
  CHECK_THROWS_WITH(cost({-0.2, 0.8}), Says("--unary-kind"));
  CHECK_THROWS_WITH(cost({3}), Says("--unary-kind"));
}

TEST_CASE_METHOD(Arrays, "A volume is written in either order", "[image][npy]") {
  std::vector<double> counting(120);
  std::iota(counting.begin(), counting.end(), 0);
  const GridShape shape{2, 3, 4};
  for (const ChannelOrder order : {ChannelOrder::first, ChannelOrder::last}) {
    write_npy({counting, shape, 5}, *this / "out.npy", order);
    CHECK(read_npy(*this / "out.npy").shape_text() ==
          (order == ChannelOrder::first ? "(5, 4, 3, 2)" : "(4, 3, 2, 5)"));
    CHECK(read_scores(*this / "out.npy", shape, costs).values.at(17, 3) == 88);
  }
}

}  // namespace
}  // namespace sepset::test
