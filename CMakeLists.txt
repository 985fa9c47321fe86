cmake_minimum_required(VERSION 3.25)
project(snaprelay VERSION 0.1.0 LANGUAGES C CXX)

option(SNAPRELAY_DAEMON "Build the daemon; off builds the client library alone" ON)
option(SNAPRELAY_SODIUM "Encrypt links with libsodium; the daemon requires it" ON)
option(SNAPRELAY_TESTS "Build the tests and benchmarks" OFF)
option(SNAPRELAY_FUZZ "Build the libFuzzer targets; needs clang" OFF)
option(SNAPRELAY_WERROR "Treat warnings as errors" OFF)
set(SNAPRELAY_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

include(GNUInstallDirs)
include(cmake/targets.cmake)

# In dependency order: a folder may only link those before it.
set(folders base codec link impair playout client)
if(SNAPRELAY_DAEMON)
  list(APPEND folders config metrics relay analyze demo cli)
endif()
foreach(folder IN LISTS folders)
  add_subdirectory(daemon/${folder})
endforeach()
if(SNAPRELAY_DAEMON)
  add_subdirectory(packaging)
endif()

if(SNAPRELAY_TESTS OR SNAPRELAY_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
