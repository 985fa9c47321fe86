# What `cmake --install` adds to the binary and the client library.
set(shared ${CMAKE_INSTALL_DATADIR}/snaprelay)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/config/ DESTINATION ${shared}/config)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/dashboards/ DESTINATION ${shared}/dashboards
        PATTERN *.py EXCLUDE PATTERN __pycache__ EXCLUDE
        REGEX provisioning/dashboards/ EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples
        DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES completion.bash RENAME snaprelay
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# These are made while installing: the prefix is known only then, and the binary exists.
set(made ${CMAKE_CURRENT_BINARY_DIR})
foreach(unit snaprelay.service snaprelay@.service)
  install(CODE "
    file(READ \"${PROJECT_SOURCE_DIR}/systemd/${unit}\" text)
    set(bin \"${CMAKE_INSTALL_BINDIR}\")
    cmake_path(ABSOLUTE_PATH bin BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
    string(REPLACE /usr/bin \"\${bin}\" text \"\${text}\")
    file(WRITE \"${made}/${unit}\" \"\${text}\")")
  install(FILES ${made}/${unit} DESTINATION lib/systemd/system)
endforeach()
install(CODE "
  file(READ \"${PROJECT_SOURCE_DIR}/dashboards/provisioning/dashboards/snaprelay.yaml\" text)
  set(shared \"${shared}\")
  cmake_path(ABSOLUTE_PATH shared BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
  string(REPLACE /usr/share/snaprelay \"\${shared}\" text \"\${text}\")
  file(WRITE \"${made}/provisioning/snaprelay.yaml\" \"\${text}\")")
install(FILES ${made}/provisioning/snaprelay.yaml
        DESTINATION ${shared}/dashboards/provisioning/dashboards)
install(CODE "
  execute_process(COMMAND \"${CMAKE_CURRENT_SOURCE_DIR}/man-page.sh\" \"$<TARGET_FILE:snaprelay>\"
                  OUTPUT_FILE \"${made}/snaprelay.1\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${made}/snaprelay.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(CODE "
  execute_process(COMMAND \"${CMAKE_CURRENT_SOURCE_DIR}/connect-man-page.sh\" \"$<TARGET_FILE:snaprelay-connect>\"
                  OUTPUT_FILE \"${made}/snaprelay-connect.1\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${made}/snaprelay-connect.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
