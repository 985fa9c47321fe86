snaprelay_library(link snaprelay_codec)

if(SNAPRELAY_SODIUM)
  target_link_libraries(snaprelay_link PRIVATE PkgConfig::SODIUM)
  target_compile_definitions(snaprelay_link PUBLIC SNAPRELAY_SODIUM)
else()
  # Without libsodium only the client of a plain link is left.
  set_source_files_properties(acceptor.cpp transport/noise.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
