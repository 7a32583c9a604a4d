sepset_add_library(
  graph src
  PRIVATE Boost::headers TBB::tbb ZLIB::ZLIB fmt::fmt PkgConfig::SepsetUtf8proc
          PkgConfig::SepsetXxhash PkgConfig::SepsetHighway)
