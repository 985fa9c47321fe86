# The relay benchmark's programs; relay_bench.py runs them.
add_executable(bench_floor floor.cpp)
add_executable(bench_load load.cpp echo_load.cpp trace_load.cpp)
target_link_libraries(bench_load PRIVATE snaprelay_base)

# Everything that ./dev bench runs.
add_custom_target(bench)
add_dependencies(bench bench_floor bench_load)
