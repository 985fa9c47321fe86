snaprelay_library(client snaprelay_link snaprelay_playout snaprelay_address $<$<PLATFORM_ID:Windows>:bcrypt>)
target_compile_definitions(snaprelay_client PRIVATE SNAPRELAY_VERSION="${PROJECT_VERSION}")

# What games link: the objects of every folder below, once shared and once static.
set(needs stdc++ m)
if(WIN32)
  list(APPEND needs ws2_32 bcrypt)
endif()
if(SNAPRELAY_SODIUM)
  list(PREPEND needs sodium)
  pkg_get_variable(sodium_folder libsodium libdir)
endif()
add_library(snaprelay_shared SHARED)
add_library(snaprelay_static STATIC)
foreach(library snaprelay_shared snaprelay_static)
  foreach(folder base schema codec link playout address client)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:snaprelay_${folder}>)
  endforeach()
  add_dependencies(${library} snaprelay_client)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME snaprelay LINKER_LANGUAGE CXX)
  target_link_libraries(${library} PRIVATE ${needs})
  target_link_directories(${library} PRIVATE ${sodium_folder})
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
add_library(snaprelay::snaprelay ALIAS snaprelay_shared)
add_library(snaprelay::static ALIAS snaprelay_static)
set_target_properties(snaprelay_static PROPERTIES EXPORT_NAME static)
# The interface only grows, so the soname never changes.
set_target_properties(snaprelay_shared PROPERTIES EXPORT_NAME snaprelay SOVERSION 0 VERSION 0.${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# It exports the header's functions and nothing else.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS snaprelay.h)
file(READ snaprelay.h header)
string(REGEX MATCHALL "\nSNAPRELAY_API [a-z0-9_* ]+\\(" exports "${header}")
list(TRANSFORM exports REPLACE ".* ([a-z_]+)\\($" "\\1")
if(WIN32)
  list(JOIN exports "\n" exports)
  file(CONFIGURE OUTPUT exports.def CONTENT "EXPORTS\n${exports}\n")
  target_sources(snaprelay_shared PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/exports.def)
  # One file to ship, with no MinGW runtime beside it.
  target_link_options(snaprelay_shared PRIVATE -static)
else()
  file(CONFIGURE OUTPUT exports.map CONTENT "{ global: ${exports}; local: *; };\n")
  target_link_options(snaprelay_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(snaprelay-config-version.cmake COMPATIBILITY AnyNewerVersion)
# Paths count from the file itself, so the package works wherever it is installed or moved.
file(RELATIVE_PATH up_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN needs " -l" private_libraries)
configure_file(snaprelay.pc.in snaprelay.pc @ONLY)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/snaprelay)
install(TARGETS snaprelay_shared snaprelay_static EXPORT snaprelay
        RUNTIME COMPONENT library
        LIBRARY COMPONENT library NAMELINK_COMPONENT development
        ARCHIVE COMPONENT development)
install(EXPORT snaprelay NAMESPACE snaprelay:: FILE snaprelay-targets.cmake DESTINATION ${package_folder} COMPONENT development)
install(FILES snaprelay-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/snaprelay-config-version.cmake DESTINATION ${package_folder} COMPONENT development)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/snaprelay.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
install(FILES snaprelay.h TYPE INCLUDE COMPONENT development)
