pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET GLOBAL libuv)
find_package(fmt REQUIRED)

snaprelay_library(net snaprelay_address snaprelay_metrics snaprelay_link)
target_link_libraries(snaprelay_net PRIVATE PkgConfig::LIBUV fmt::fmt)
