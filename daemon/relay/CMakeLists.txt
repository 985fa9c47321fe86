pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(LIBSYSTEMD REQUIRED IMPORTED_TARGET libsystemd)
find_package(spdlog REQUIRED)
find_package(fmt REQUIRED)

snaprelay_library(relay snaprelay_config snaprelay_metrics snaprelay_link snaprelay_impair
                  snaprelay_playout fmt::fmt Threads::Threads)
target_link_libraries(snaprelay_relay PRIVATE PkgConfig::LIBUV PkgConfig::LIBSYSTEMD spdlog::spdlog)
target_compile_definitions(snaprelay_relay PRIVATE SNAPRELAY_VERSION="${PROJECT_VERSION}")
