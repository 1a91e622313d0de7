# The embedded server's tuning: eager activities, and timers that can fire within a second.
system.enableActivityEagerExecution: [{ value: true }]
history.transferProcessorMaxPollRPS: [{ value: 1000 }]
history.timerProcessorMaxPollRPS: [{ value: 1000 }]
history.timerProcessorMaxTimeShift: [{ value: 10ms }]
