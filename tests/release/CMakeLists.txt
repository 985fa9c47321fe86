snaprelay_test(release snaprelay_codec)

if(NOT SNAPRELAY_FULL_TESTS)
  return()
endif()

# The same corpus on the loops that stand in for SSE2 on other processors.
get_target_property(codec_sources snaprelay_codec SOURCES)
get_target_property(codec_links snaprelay_codec LINK_LIBRARIES)
add_executable(release_portable_test corpus_test.cpp ${codec_sources})
target_link_libraries(release_portable_test PRIVATE GTest::gmock_main ${codec_links})
target_compile_definitions(release_portable_test PRIVATE SNAPRELAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(release_portable_test PRIVATE -O0 -U__SSE2__)
add_test(NAME release_portable COMMAND release_portable_test --gtest_brief=1)
