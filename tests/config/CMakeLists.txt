snaprelay_test(config snaprelay_config PkgConfig::PROTOBUF)
