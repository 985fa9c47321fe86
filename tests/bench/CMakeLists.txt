# The relay benchmark's programs; relay_bench.py runs them.
add_executable(bench_floor floor.cpp)
add_executable(bench_load load.cpp echo_load.cpp trace_load.cpp)
target_link_libraries(bench_load PRIVATE snaprelay_base)

find_package(benchmark REQUIRED)
add_executable(codec_bench codec_bench.cpp)
target_link_libraries(codec_bench PRIVATE
  snaprelay_analyze snaprelay_config snaprelay_world benchmark::benchmark)
target_compile_definitions(codec_bench PRIVATE SNAPRELAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Everything that ./dev bench runs.
add_custom_target(bench)
add_dependencies(bench playout_test codec_bench bench_floor bench_load)
