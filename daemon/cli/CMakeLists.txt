find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(snaprelay ${sources})
set_target_properties(snaprelay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(snaprelay PRIVATE SNAPRELAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(snaprelay PRIVATE snaprelay_service snaprelay_analyze snaprelay_demo CLI11::CLI11)
# Optimising CLI11 takes longer than all its runs together.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)

install(TARGETS snaprelay)
