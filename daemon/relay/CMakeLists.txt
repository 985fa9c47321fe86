snaprelay_library(relay snaprelay_config snaprelay_log snaprelay_net snaprelay_metrics snaprelay_link
                  snaprelay_impair snaprelay_playout)
