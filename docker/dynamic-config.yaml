# The embedded server's tuning: eager activities, timers that can fire within a second, and a
# short wait for a workflow task that has been lost several times in a row.
system.enableActivityEagerExecution: [{ value: true }]
history.transferProcessorMaxPollRPS: [{ value: 1000 }]
history.timerProcessorMaxPollRPS: [{ value: 1000 }]
history.timerProcessorMaxTimeShift: [{ value: 10ms }]
history.workflowTaskRetryMaxInterval: [{ value: 10s }]
