snaprelay_test(codec snaprelay_codec)
