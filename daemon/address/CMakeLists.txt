snaprelay_library(address snaprelay_base $<$<PLATFORM_ID:Windows>:ws2_32>)
