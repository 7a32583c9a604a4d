# Installs the build BUILD under SCRATCH, then builds and tests outside projects against it.
function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(build_outside source name)
  run(${CMAKE_COMMAND} -S ${source} -B ${SCRATCH}/${name} -G ${GENERATOR}
      -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_PREFIX_PATH=${SCRATCH}/prefix)
  run(${CMAKE_COMMAND} --build ${SCRATCH}/${name})
endfunction()

file(REMOVE_RECURSE ${SCRATCH})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${SCRATCH}/prefix)
build_outside(${CMAKE_CURRENT_LIST_DIR}/project project)
run(${SCRATCH}/project/outside)
build_outside(${SCRATCH}/prefix/share/doc/sepset/examples/images images)
run(${CMAKE_CTEST_COMMAND} --test-dir ${SCRATCH}/images --output-on-failure --no-tests=error)
file(REMOVE_RECURSE ${SCRATCH})
