snaprelay_library(relay snaprelay_config snaprelay_token snaprelay_log snaprelay_net snaprelay_metrics snaprelay_session)
# A false alarm of g++ 12, which loses track of what a std::variant holds.
target_compile_options(snaprelay_relay PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
