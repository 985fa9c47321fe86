snaprelay_library(service snaprelay_relay)
target_link_libraries(snaprelay_service PRIVATE PkgConfig::LIBUV PkgConfig::LIBSYSTEMD)
target_compile_definitions(snaprelay_service PRIVATE SNAPRELAY_VERSION="${PROJECT_VERSION}")
