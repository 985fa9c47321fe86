# Defines snaprelay::snaprelay (shared) and snaprelay::static.
include(${CMAKE_CURRENT_LIST_DIR}/snaprelay-targets.cmake)
