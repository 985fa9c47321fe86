# The demo needs no files: its schema and its page are compiled in.
set(schema_file ${PROJECT_SOURCE_DIR}/config/schemas/pong.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema_file} page.html)
file(READ ${schema_file} schema)
file(READ page.html page)
file(CONFIGURE OUTPUT demo/embedded.hpp @ONLY CONTENT [[#pragma once
namespace snaprelay::demo {
inline constexpr const char* kSchemaText = R"embedded(@schema@)embedded";
inline constexpr const char* kPageTemplate = R"embedded(@page@)embedded";
}
]])

snaprelay_library(demo snaprelay_client snaprelay_service)
target_include_directories(snaprelay_demo PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
