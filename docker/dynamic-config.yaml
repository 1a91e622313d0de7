# The embedded server's tuning: eager activities, and timers that can fire within a second.
system.enableActivityEagerExecution: [{ value: true }]
history.transferProcessorMaxPollRPS: [{ value: 1000 }]
history.timerProcessorMaxPollRPS: [{ value: 1000 }]
history.timerProcessorMaxTimeShift: [{ value: 10ms }]
# Room for the large replies that reach a batch while one of its workflow tasks is running.
history.maximumBufferedEventsSizeInBytes: [{ value: 50331648 }]
history.maximumBufferedEventsBatch: [{ value: 2000 }]
limit.mutableStateSize.error: [{ value: 67108864 }]
