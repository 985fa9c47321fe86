snaprelay_library(session snaprelay_link snaprelay_impair snaprelay_playout snaprelay_address)

if(NOT SNAPRELAY_SODIUM)
  # The accepting end of a link needs libsodium for its cookies.
  set_source_files_properties(encode_session.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
