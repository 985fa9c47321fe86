snaprelay_test(metrics snaprelay_metrics Threads::Threads)
