include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/sepset)
write_basic_package_version_file(sepsetConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT sepset NAMESPACE sepset:: FILE sepsetTargets.cmake DESTINATION ${package_dir})
install(FILES cmake/sepsetConfig.cmake cmake/Dependencies.cmake
              ${PROJECT_BINARY_DIR}/sepsetConfigVersion.cmake DESTINATION ${package_dir})
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC)
install(DIRECTORY apps/examples/images DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The sepset maintainers")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # Needed only by programs that link the library.
  file(STRINGS scripts/library-packages.txt library_packages REGEX "^[a-z]")
  list(JOIN library_packages ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
  include(CPack)
endif()
