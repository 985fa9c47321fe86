snaprelay_test(demo snaprelay_demo)
