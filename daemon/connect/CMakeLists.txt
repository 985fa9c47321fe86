# A file whose name ends in _posix or _windows is for that system alone.
set(other_system "_windows\\.cpp$")
if(WIN32)
  set(other_system "_posix\\.cpp$")
endif()
function(connect_library name pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  list(FILTER sources EXCLUDE REGEX "${other_system}|/main\\.cpp$")
  add_library(snaprelay_${name} STATIC ${sources})
  target_link_libraries(snaprelay_${name} PUBLIC ${ARGN})
endfunction()

connect_library(connect *.cpp snaprelay_client snaprelay_session Threads::Threads)
# The public header finds snaprelay.h beside it once it is installed.
target_include_directories(snaprelay_connect PUBLIC ${PROJECT_SOURCE_DIR}/daemon/client)
connect_library(connect_program program/*.cpp snaprelay_connect)

set(folders base schema codec link impair playout session address client connect)
snaprelay_c_library(snaprelay-tunnel snaprelay_tunnel.h
  DESCRIPTION "A local UDP port that carries a game's own traffic over a snaprelay link"
  SHARED snaprelay_tunnel_shared tunnel
  STATIC snaprelay_tunnel_static tunnel_static
  FOLDERS ${folders}
  NEEDS pthread)

add_executable(snaprelay-connect program/main.cpp)
set_target_properties(snaprelay-connect PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(snaprelay-connect PRIVATE ${PROJECT_SOURCE_DIR}/daemon ${PROJECT_SOURCE_DIR}/daemon/client)
target_compile_definitions(snaprelay-connect PRIVATE SNAPRELAY_VERSION="${PROJECT_VERSION}")
snaprelay_take_objects(snaprelay-connect ${folders} connect_program)
target_link_libraries(snaprelay-connect PRIVATE
  $<IF:$<BOOL:${SODIUM_ARCHIVE}>,${SODIUM_ARCHIVE},${sodium_library}> ${system_libraries} Threads::Threads)
snaprelay_self_contained(snaprelay-connect)
install(TARGETS snaprelay-connect COMPONENT player)
install(FILES ${PROJECT_SOURCE_DIR}/bindings/csharp/Snaprelay.cs
        DESTINATION ${CMAKE_INSTALL_DATADIR}/snaprelay/csharp COMPONENT development)
