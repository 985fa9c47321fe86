snaprelay_test(log snaprelay_log)
