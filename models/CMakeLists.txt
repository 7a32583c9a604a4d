sepset_add_library(
  sequence src/sequence
  PUBLIC sepset::learning Eigen3::Eigen
  PRIVATE Boost::headers fmt::fmt nlohmann_json::nlohmann_json PkgConfig::SepsetPcre2
          PkgConfig::SepsetUtf8proc)
sepset_add_library(
  image src/image
  PUBLIC sepset::learning
  PRIVATE Eigen3::Eigen fmt::fmt JPEG::JPEG PNG::PNG PkgConfig::SepsetHighway)
sepset_add_library(
  general src/general
  PUBLIC sepset::sequence
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json PkgConfig::SepsetUtf8proc)
sepset_add_library(
  study src/study
  PUBLIC sepset::general
  PRIVATE Boost::headers fmt::fmt nlohmann_json::nlohmann_json)
sepset_add_umbrella(models sepset::general sepset::image sepset::sequence sepset::study)
