find_package(yaml-cpp REQUIRED)

snaprelay_library(config snaprelay_codec snaprelay_impair snaprelay_address)
target_link_libraries(snaprelay_config PRIVATE yaml-cpp)
