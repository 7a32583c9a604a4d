find_package(Catch2 CONFIG REQUIRED)

set(skipped 77)

add_library(test_support STATIC support/main.cpp support/files.cpp)
sepset_configure(test_support)
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PRIVATE SEPSET_SKIPPED=${skipped})
target_link_libraries(test_support PUBLIC Catch2::Catch2 sepset::graph PRIVATE ZLIB::ZLIB)
# Catch's macros take longer to optimise fully than the tests take to run.
target_compile_options(test_support PUBLIC $<$<CONFIG:Release>:-O1>)

# The program <folder>_tests, from the sources under that folder, linked to the libraries listed.
# With EACH_SIMD_TARGET it runs once per instruction set that was compiled.
function(sepset_add_tests folder)
  cmake_parse_arguments(PARSE_ARGV 1 run "EACH_SIMD_TARGET" "" "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  sepset_configure(${folder}_tests)
  target_link_libraries(${folder}_tests PRIVATE test_support ${run_UNPARSED_ARGUMENTS})
  if(NOT run_EACH_SIMD_TARGET OR SEPSET_SANITIZE)
    add_test(NAME ${folder} COMMAND ${folder}_tests)
    return()
  endif()
  foreach(target baseline sse4 avx2 avx512)
    add_test(NAME ${folder}.${target} COMMAND ${folder}_tests)
    set_tests_properties(${folder}.${target} PROPERTIES ENVIRONMENT SEPSET_SIMD=${target}
                                                        SKIP_RETURN_CODE ${skipped})
  endforeach()
endfunction()

sepset_add_tests(graph sepset::graph)
sepset_add_tests(inference sepset::inference Boost::headers EACH_SIMD_TARGET)
sepset_add_tests(learning sepset::learning EACH_SIMD_TARGET)
sepset_add_tests(models sepset::sepset)
sepset_add_tests(image sepset::image JPEG::JPEG ZLIB::ZLIB EACH_SIMD_TARGET)
target_include_directories(image_tests PRIVATE ${PROJECT_SOURCE_DIR}/models/src/image)
sepset_add_tests(study sepset::study)
add_subdirectory(package)
