add_test(
  NAME package
  COMMAND
    ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/scratch
    -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER} -P
    ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)

# Never built: it tells the linter how the outside program is compiled.
add_library(outside_program OBJECT EXCLUDE_FROM_ALL project/main.cpp)
sepset_configure(outside_program)
target_link_libraries(outside_program PRIVATE sepset::inference)
