# The golden vectors alone, for a build without the daemon. GoogleTest is compiled from Debian's
# sources, since a cross build has no library of it.
set(googletest /usr/src/googletest/googletest)
file(GLOB helpers CONFIGURE_DEPENDS tests/codec/*.cpp)
list(FILTER helpers EXCLUDE REGEX "_test\\.cpp$")
file(GLOB vectors CONFIGURE_DEPENDS tests/codec/golden*_test.cpp tests/release/corpus_test.cpp)
add_executable(golden_test EXCLUDE_FROM_ALL ${vectors} ${helpers}
               ${googletest}/src/gtest-all.cc ${googletest}/src/gtest_main.cc)
target_include_directories(golden_test PRIVATE tests)
target_include_directories(golden_test SYSTEM PRIVATE ${googletest} ${googletest}/include)
target_compile_definitions(golden_test PRIVATE SNAPRELAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The made-up games must move alike on a processor that can fuse a multiplication and an addition.
target_compile_options(golden_test PRIVATE -O0 -w -ffp-contract=off)
target_link_libraries(golden_test PRIVATE snaprelay_link Threads::Threads)
target_link_options(golden_test PRIVATE -static)
set_target_properties(golden_test PROPERTIES UNITY_BUILD OFF)
