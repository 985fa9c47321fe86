snaprelay_test(sim snaprelay_world)
