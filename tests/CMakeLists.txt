find_package(GTest REQUIRED)

# snaprelay_test(NAME LINKS...): this folder's sources as one GoogleTest program, NAME_test.
function(snaprelay_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE GTest::gmock_main ${ARGN})
  target_compile_definitions(${name}_test PRIVATE SNAPRELAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising test code costs more time than it saves.
  target_compile_options(${name}_test PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()

# snaprelay_fuzzer(NAME LINKS...): NAME.cpp as the libFuzzer program fuzz_NAME.
function(snaprelay_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

add_subdirectory(sim/world)
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  if(folder MATCHES "/fuzz$")
    if(SNAPRELAY_FUZZ)
      add_subdirectory(${folder})
    endif()
  elseif(SNAPRELAY_TESTS)
    add_subdirectory(${folder})
  endif()
endforeach()
