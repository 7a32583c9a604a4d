cmake_minimum_required(VERSION 3.22)
project(
  sepset
  VERSION 0.1.0
  DESCRIPTION "Factor graphs and conditional random fields"
  LANGUAGES CXX)

option(SEPSET_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(SEPSET_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(graph)
add_subdirectory(inference)
add_subdirectory(learning)
add_subdirectory(models)
sepset_add_umbrella(sepset sepset::models)
add_subdirectory(apps)

if(SEPSET_BUILD_TESTS)
  enable_testing()
  add_subdirectory(apps/examples)
  add_subdirectory(tests)
endif()

include(cmake/Packaging.cmake)
