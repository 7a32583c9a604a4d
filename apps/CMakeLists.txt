find_package(CLI11 2.1 CONFIG REQUIRED)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(sepset_cli ${cli_sources})
sepset_configure(sepset_cli)
target_include_directories(sepset_cli PRIVATE cli)
set_target_properties(sepset_cli PROPERTIES OUTPUT_NAME sepset)
target_compile_definitions(sepset_cli PRIVATE SEPSET_VERSION="${PROJECT_VERSION}")
target_link_libraries(sepset_cli PRIVATE sepset::sepset CLI11::CLI11 fmt::fmt
                                         nlohmann_json::nlohmann_json)
# GCC 12 raises this falsely wherever CLI11 joins strings.
target_compile_options(sepset_cli PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# Highway's run-time library is then loaded only by builds that use its assertions.
target_link_options(sepset_cli PRIVATE LINKER:--as-needed)
install(TARGETS sepset_cli)

if(SEPSET_BUILD_TESTS)
  # The programs that the benchmark scripts time.
  file(GLOB drivers CONFIGURE_DEPENDS benchmarks/*.cpp)
  foreach(source ${drivers})
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    sepset_configure(${name})
    target_link_libraries(${name} PRIVATE sepset::sepset fmt::fmt)
  endforeach()
endif()
