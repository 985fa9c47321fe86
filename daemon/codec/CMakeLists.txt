snaprelay_library(codec snaprelay_base)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/records/record_codec.cpp)
  set_source_files_properties(without_records.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
