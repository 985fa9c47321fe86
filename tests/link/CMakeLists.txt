snaprelay_test(link snaprelay_world)
