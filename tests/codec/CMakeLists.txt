find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
snaprelay_test(codec snaprelay_link ${RAPIDCHECK_LIBRARY})

find_program(PYTHON_PROGRAM python3 PATHS /usr/bin NO_DEFAULT_PATH REQUIRED)
add_test(NAME bitstream_spec COMMAND ${PYTHON_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/spec_test.py)
