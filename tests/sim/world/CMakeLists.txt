snaprelay_library(world snaprelay_link snaprelay_impair)
target_include_directories(snaprelay_world PUBLIC ${PROJECT_SOURCE_DIR}/tests)
