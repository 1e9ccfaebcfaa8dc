# What the command needs around it on a user's system, and the .deb that `cpack` makes of the whole installation.
add_custom_command(OUTPUT carom.1.gz carom.bash
    COMMAND carom manual | gzip -9n > carom.1.gz
    COMMAND carom completion > carom.bash
    DEPENDS carom
    COMMENT "Writing the man page and the shell completion")
add_custom_target(carom_manual ALL DEPENDS carom.1.gz carom.bash)

install(FILES ${PROJECT_BINARY_DIR}/carom.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/carom.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME carom)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The carom authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The carom command, example scenes, and the C++ libraries with their CMake package.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(CAROM_GRAPHICS)
    # Opened while it runs, so no tool can find them in the binary.
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "fonts-font-awesome, fonts-roboto-unhinted")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libgl1-mesa-dri")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ffmpeg, libfmt-dev, libpugixml-dev, libtbb-dev, libtinygltf-dev, \
libtomlplusplus-dev, libxxhash-dev, libzstd-dev, pkgconf, zlib1g-dev")
include(CPack)
