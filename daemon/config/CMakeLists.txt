find_package(yaml-cpp REQUIRED)

snaprelay_library(config snaprelay_codec snaprelay_impair snaprelay_address)
target_link_libraries(snaprelay_config PRIVATE yaml-cpp)
pkg_check_modules(PROTOBUF REQUIRED IMPORTED_TARGET GLOBAL protobuf)
target_link_libraries(snaprelay_config PRIVATE PkgConfig::PROTOBUF)
