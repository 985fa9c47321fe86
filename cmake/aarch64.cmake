# Builds the libraries and snaprelay-connect for 64-bit Arm Linux, with Debian's
# g++-aarch64-linux-gnu. PKG_CONFIG_PATH can name a libsodium from packaging/cross-libsodium.sh.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

set(CMAKE_FIND_ROOT_PATH /usr/aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_FIND_ROOT_PATH}/lib/pkgconfig)

set(SNAPRELAY_DAEMON OFF CACHE BOOL "The daemon's libraries are not installed for Arm")
set(SNAPRELAY_SODIUM OFF CACHE BOOL "Nor is libsodium")
