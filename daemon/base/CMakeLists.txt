snaprelay_library(base)

# xxHash is compiled in from its header. The copy keeps the host's other headers out of a cross build.
find_file(XXHASH_HEADER xxhash.h PATHS /usr/include NO_CMAKE_FIND_ROOT_PATH REQUIRED)
configure_file(${XXHASH_HEADER} xxhash/xxhash.h COPYONLY)
target_include_directories(snaprelay_base SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/xxhash)
# Every frame is hashed, and at -O2 GCC leaves XXH3's loops rolled, which takes half as long again.
if(NOT SNAPRELAY_SANITIZE)
  set_source_files_properties(hash.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
endif()
