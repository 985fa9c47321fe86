# The golden vectors alone, for a build without the daemon. GoogleTest is compiled from Debian's
# sources, since a cross build has no library of it.
set(googletest /usr/src/googletest/googletest)
add_executable(golden_test EXCLUDE_FROM_ALL tests/release/corpus_test.cpp
               ${googletest}/src/gtest-all.cc ${googletest}/src/gtest_main.cc)
target_include_directories(golden_test PRIVATE tests)
target_include_directories(golden_test SYSTEM PRIVATE ${googletest} ${googletest}/include)
target_compile_definitions(golden_test PRIVATE SNAPRELAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(golden_test PRIVATE -O0 -w)
target_link_libraries(golden_test PRIVATE snaprelay_link Threads::Threads)
target_link_directories(golden_test PRIVATE ${sodium_folder})
target_link_options(golden_test PRIVATE -static)
set_target_properties(golden_test PROPERTIES UNITY_BUILD OFF)
