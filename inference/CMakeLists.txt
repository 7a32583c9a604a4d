sepset_add_library(
  inference src
  PUBLIC sepset::graph
  PRIVATE fmt::fmt PkgConfig::SepsetHighway)
