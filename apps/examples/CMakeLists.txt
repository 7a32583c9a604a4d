# Builds an example, and tests that its output matches `expected`. Further arguments go to it.
function(sepset_add_example name expected)
  add_executable(${name} ${name}.cpp)
  sepset_configure(${name})
  target_link_libraries(${name} PRIVATE sepset::sepset)
  add_test(NAME example.${name} COMMAND ${name} ${ARGN})
  set_tests_properties(example.${name} PROPERTIES PASS_REGULAR_EXPRESSION ${expected})
endfunction()

# (e^2 + 1) / (e + 1)^2
sepset_add_example(factor_graph "0.606776 by belief propagation, 0.606776")
sepset_add_example(feature_functions "dice: FFFLLLL")
sepset_add_example(graph_crf "games: go go chess chess")
sepset_add_example(matching_model "2027 1 2 is YMD")
sepset_add_example(address_parser "High.B-street" ${CMAKE_CURRENT_SOURCE_DIR}/addresses/train.txt)

add_subdirectory(images)
sepset_add_example(graph_model "is on speech")
