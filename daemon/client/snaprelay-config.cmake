# Defines snaprelay::snaprelay and snaprelay::tunnel (shared), snaprelay::static and snaprelay::tunnel_static.
include(${CMAKE_CURRENT_LIST_DIR}/snaprelay-targets.cmake)
