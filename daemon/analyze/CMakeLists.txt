pkg_check_modules(CAPTURE_LIBRARIES REQUIRED IMPORTED_TARGET libpcap libzstd zlib)
find_package(fmt REQUIRED)

snaprelay_library(analyze snaprelay_link snaprelay_impair snaprelay_address)
target_link_libraries(snaprelay_analyze PRIVATE PkgConfig::CAPTURE_LIBRARIES fmt::fmt)
