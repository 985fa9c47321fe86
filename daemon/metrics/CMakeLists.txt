pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
snaprelay_library(metrics snaprelay_base)
target_link_libraries(snaprelay_metrics PRIVATE PkgConfig::PROMETHEUS)
target_compile_definitions(snaprelay_metrics PRIVATE SNAPRELAY_VERSION="${PROJECT_VERSION}")
