snaprelay_test(net snaprelay_net)
