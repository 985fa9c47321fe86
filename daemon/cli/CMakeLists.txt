find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/parser\\.cpp$")
add_executable(snaprelay ${sources})
set_target_properties(snaprelay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(snaprelay PRIVATE SNAPRELAY_VERSION="${PROJECT_VERSION}")

# Optimising CLI11 takes longer than all its runs together. The linker keeps the first copy of each
# template that it meets, so this library goes last: else its std::string would be the relay's.
add_library(snaprelay_parser STATIC parser.cpp)
target_compile_options(snaprelay_parser PRIVATE -O0)
target_compile_definitions(snaprelay_parser PRIVATE SNAPRELAY_VERSION="${PROJECT_VERSION}")
target_include_directories(snaprelay_parser PRIVATE ${PROJECT_SOURCE_DIR}/daemon)
target_link_libraries(snaprelay_parser PRIVATE CLI11::CLI11 snaprelay_config)
set(optimised service relay net metrics log analyze demo config session link codec schema base)
list(TRANSFORM optimised PREPEND snaprelay_)
target_link_libraries(snaprelay PRIVATE ${optimised} snaprelay_parser)

install(TARGETS snaprelay)
