snaprelay_library(world snaprelay_session)
target_include_directories(snaprelay_world PUBLIC ${PROJECT_SOURCE_DIR}/tests)
