sepset_add_library(
  learning src
  PUBLIC sepset::inference
  PRIVATE Eigen3::Eigen fmt::fmt PkgConfig::SepsetHighway)
target_compile_options(sepset_learning PRIVATE -fno-trapping-math)  # Lets selections vectorise.
