pkg_check_modules(LIBSYSTEMD REQUIRED IMPORTED_TARGET GLOBAL libsystemd)
find_package(spdlog REQUIRED)
find_package(fmt REQUIRED)

snaprelay_library(log snaprelay_base fmt::fmt Threads::Threads)
target_link_libraries(snaprelay_log PRIVATE spdlog::spdlog PkgConfig::LIBSYSTEMD)
