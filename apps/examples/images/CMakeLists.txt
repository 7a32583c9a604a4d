# This folder is a project of its own: copy it anywhere, and build it against an installed sepset.
cmake_minimum_required(VERSION 3.22)
project(sepset_image_examples LANGUAGES CXX)
enable_testing()

if(NOT TARGET sepset::image)
  find_package(sepset 0.1 REQUIRED)
endif()

# Each example writes its pictures into the current folder, and fails if its answer is poor.
function(add_image_example name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE sepset::image)
  add_test(NAME example.${name} COMMAND ${name})
endfunction()

add_image_example(refine_scores)
add_image_example(stereo)

# OpenCV's core module is enough, and Debian ships that without a CMake package.
find_path(OPENCV_HEADERS opencv2/core.hpp PATH_SUFFIXES opencv4 opencv5)
find_library(OPENCV_CORE opencv_core)
if(OPENCV_HEADERS AND OPENCV_CORE)
  add_image_example(opencv_mat)
  target_include_directories(opencv_mat SYSTEM PRIVATE ${OPENCV_HEADERS})
  target_link_libraries(opencv_mat PRIVATE ${OPENCV_CORE})
else()
  message(STATUS "OpenCV was not found, so its example is left out")
endif()
