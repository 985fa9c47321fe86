snaprelay_test(relay snaprelay_relay)
