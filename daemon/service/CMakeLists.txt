find_package(ZLIB REQUIRED)

snaprelay_library(service snaprelay_relay)
target_link_libraries(snaprelay_service PRIVATE PkgConfig::LIBUV PkgConfig::LIBSYSTEMD ZLIB::ZLIB)
target_compile_definitions(snaprelay_service PRIVATE SNAPRELAY_VERSION="${PROJECT_VERSION}")
