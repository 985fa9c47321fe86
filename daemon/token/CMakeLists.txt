find_package(nlohmann_json REQUIRED)
pkg_check_modules(JWT REQUIRED IMPORTED_TARGET GLOBAL libjwt)

snaprelay_library(token snaprelay_config snaprelay_link)
target_link_libraries(snaprelay_token PRIVATE PkgConfig::JWT PkgConfig::SODIUM nlohmann_json::nlohmann_json)
