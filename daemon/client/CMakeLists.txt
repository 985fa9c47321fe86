snaprelay_library(client snaprelay_link snaprelay_playout snaprelay_address $<$<PLATFORM_ID:Windows>:bcrypt>)
target_compile_definitions(snaprelay_client PRIVATE SNAPRELAY_VERSION="${PROJECT_VERSION}")
# Apple's headers hide IPV6_DONTFRAG without it.
target_compile_definitions(snaprelay_client PRIVATE $<$<PLATFORM_ID:Darwin>:__APPLE_USE_RFC_3542>)

snaprelay_c_library(snaprelay snaprelay.h
  DESCRIPTION "A game client's end of a snaprelay link, with smooth playout"
  SHARED snaprelay_shared snaprelay
  STATIC snaprelay_static static
  FOLDERS base schema codec link playout address client)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(snaprelay-config-version.cmake COMPATIBILITY AnyNewerVersion)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/snaprelay)
install(EXPORT snaprelay NAMESPACE snaprelay:: FILE snaprelay-targets.cmake DESTINATION ${package_folder} COMPONENT development)
install(FILES snaprelay-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/snaprelay-config-version.cmake DESTINATION ${package_folder} COMPONENT development)
