# Warnings and sanitizers for everything that is compiled here.
function(sepset_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                                           -Wno-psabi)
  if(SEPSET_SANITIZE)
    target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
    # Instrumented code makes GCC raise this falsely within the standard library.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

# Instrumented kernels take minutes to compile for each instruction set, so they get only the host's.
function(sepset_compile_kernels_for_host)
  foreach(source ${ARGN})
    file(STRINGS ${source} is_kernel REGEX "hwy/foreach_target.h")
    if(is_kernel)
      set_property(SOURCE ${source} PROPERTY COMPILE_OPTIONS -march=native -DHWY_COMPILE_ONLY_STATIC
                                             -fno-sanitize-address-use-after-scope)
    endif()
  endforeach()
endfunction()

function(sepset_export name)
  add_library(sepset::${name} ALIAS sepset_${name})
  set_target_properties(sepset_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS sepset_${name} EXPORT sepset)
endfunction()

# The target sepset::<name>, from the sources under <folder> and the headers under include/.
function(sepset_add_library name folder)
  cmake_parse_arguments(PARSE_ARGV 2 link "" "" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(sepset_${name} STATIC ${sources})
  sepset_configure(sepset_${name})
  if(SEPSET_SANITIZE)
    sepset_compile_kernels_for_host(${sources})
  endif()
  set_target_properties(sepset_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(sepset_${name} PRIVATE -fno-semantic-interposition)
  target_include_directories(
    sepset_${name}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${folder})
  target_link_libraries(sepset_${name} PUBLIC ${link_PUBLIC} PRIVATE ${link_PRIVATE})
  sepset_export(${name})
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()

# The target sepset::<name>, which stands for the targets listed after it.
function(sepset_add_umbrella name)
  add_library(sepset_${name} INTERFACE)
  target_link_libraries(sepset_${name} INTERFACE ${ARGN})
  sepset_export(${name})
endfunction()
