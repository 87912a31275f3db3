include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tourstop)
install(EXPORT tourstop NAMESPACE tourstop:: FILE tourstop-targets.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(tourstop-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES tourstop-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/tourstop-config-version.cmake
        DESTINATION ${package_folder})

function(install_pkg_config name description libraries)
  file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
       ${CMAKE_INSTALL_PREFIX})
  configure_file(library.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
install_pkg_config(tourstop "The tourstop client and engine" "-ltourstop-client -ltourstop-core -lm")
install_pkg_config(tourstop-client "Attaches a sampler to tourstop" "-ltourstop-client -lm")
install_pkg_config(tourstop-core "The tourstop engine, to embed in a sampler" "-ltourstop-core -lm")

# The unit names the program by its full path, which is known only when installing.
set(unit ${CMAKE_CURRENT_BINARY_DIR}/tourstop.service)
install(CODE "
  get_filename_component(program \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/tourstop\" ABSOLUTE)
  configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/tourstop.service.in\" \"${unit}\" @ONLY)")
install(FILES ${unit} DESTINATION ${CMAKE_INSTALL_DATADIR}/systemd/user)
install(FILES ../LICENSE ../README.md ../CHANGELOG.md TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tourstop authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# It is loaded only for --web, so dpkg-shlibdeps does not see it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libmicrohttpd12 | libmicrohttpd12t64")
include(CPack)
