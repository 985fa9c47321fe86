# How what players get is linked: the two C libraries and snaprelay-connect.
set(system_libraries m)
if(WIN32)
  list(APPEND system_libraries ws2_32 bcrypt advapi32)
  if(SNAPRELAY_HARDEN)
    list(APPEND system_libraries ssp)
  endif()
endif()
set(cxx_library stdc++)
if(APPLE)
  set(cxx_library c++)
endif()
if(SNAPRELAY_SODIUM)
  # Its answers are cached, so a later run of CMake needs no PKG_CONFIG_PATH.
  pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET GLOBAL libsodium)
  set(sodium_folder ${SODIUM_LIBDIR})
  set(sodium_library sodium)
  # Nobody installs a library to play a game.
  find_library(SODIUM_ARCHIVE libsodium.a HINTS ${sodium_folder} NO_CMAKE_FIND_ROOT_PATH)
endif()

# snaprelay_take_objects(TARGET FOLDER...): the target is made of these folders' compiled code.
function(snaprelay_take_objects target)
  foreach(folder IN LISTS ARGN)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:snaprelay_${folder}>)
    add_dependencies(${target} snaprelay_${folder})
  endforeach()
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_directories(${target} PRIVATE ${sodium_folder})
endfunction()

# Makes a program or a DLL one small file, which needs only the system's own libraries.
function(snaprelay_self_contained target)
  if(WIN32)
    target_link_options(${target} PRIVATE -static -s LINKER:--gc-sections)
  elseif(APPLE)
    target_link_options(${target} PRIVATE LINKER:-dead_strip)
  elseif(NOT SNAPRELAY_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc -s LINKER:--gc-sections)
  endif()
endfunction()

# The shared library exports the header's functions and nothing else.
function(snaprelay_export_header target output header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX MATCHALL "\nSNAPRELAY_API [a-z0-9_* ]+\\(" names "${text}")
  list(TRANSFORM names REPLACE ".* ([a-z_]+)\\($" "\\1")
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/${output})
  if(WIN32)
    list(JOIN names "\n" names)
    file(CONFIGURE OUTPUT ${exports}.def CONTENT "LIBRARY lib${output}.dll\nEXPORTS\n${names}\n")
    target_sources(${target} PRIVATE ${exports}.def)
  elseif(APPLE)
    list(JOIN names "\n_" names)
    file(CONFIGURE OUTPUT ${exports}.symbols CONTENT "_${names}\n")
    target_link_options(${target} PRIVATE LINKER:-exported_symbols_list,${exports}.symbols)
  else()
    file(CONFIGURE OUTPUT ${exports}.map CONTENT "{ global: ${names}; local: *; };\n")
    target_link_options(${target} PRIVATE LINKER:--version-script=${exports}.map)
  endif()
endfunction()

# Visual C++ wants its own kind of import library, which MinGW's tools do not write.
function(snaprelay_msvc_import_library target output)
  find_program(LLVM_DLLTOOL llvm-dlltool)
  if(LLVM_DLLTOOL)
    add_custom_command(TARGET ${target} POST_BUILD BYPRODUCTS ${output}.lib
                       COMMAND ${LLVM_DLLTOOL} -m i386:x86-64 -d ${output}.def -l ${output}.lib)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${output}.lib TYPE LIB COMPONENT development)
  endif()
endfunction()

# snaprelay_c_library(OUTPUT HEADER ...): libOUTPUT, once shared and once static, and its installation.
# SHARED and STATIC each give the name of a target, and its name in the CMake package.
function(snaprelay_c_library output header)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "DESCRIPTION" "SHARED;STATIC;FOLDERS;NEEDS")
  set(needs ${sodium_library} ${cxx_library} ${system_libraries} ${arg_NEEDS})
  foreach(kind SHARED STATIC)
    list(GET arg_${kind} 0 target)
    list(GET arg_${kind} 1 exported)
    add_library(${target} ${kind})
    add_library(snaprelay::${exported} ALIAS ${target})
    snaprelay_take_objects(${target} ${arg_FOLDERS})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${output} EXPORT_NAME ${exported})
    target_link_libraries(${target} PRIVATE ${needs})
    if(WIN32)
      # The zip has libsodium.a beside the static libraries.
      target_link_directories(${target} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_LIBDIR}>)
    endif()
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                                   $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/daemon/client>
                                                   $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    install(TARGETS ${target} EXPORT snaprelay
            RUNTIME COMPONENT library
            LIBRARY COMPONENT library NAMELINK_COMPONENT development
            ARCHIVE COMPONENT development)
  endforeach()

  list(GET arg_SHARED 0 shared)
  # The interface only grows, so the soname never changes.
  set_target_properties(${shared} PROPERTIES SOVERSION 0 VERSION 0.${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  snaprelay_export_header(${shared} ${output} ${header})
  if(WIN32)
    snaprelay_self_contained(${shared})
    snaprelay_msvc_import_library(${shared} ${output})
  endif()

  # Paths count from the file itself, so the package works wherever it is installed or moved.
  file(RELATIVE_PATH up_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  list(JOIN needs " -l" private_libraries)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${output}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${output}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
  install(FILES ${header} TYPE INCLUDE COMPONENT development)
endfunction()
