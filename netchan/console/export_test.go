package console

// The limits, for the tests that reach them.
const (
	MaxLine            = maxLine
	MaxQueuedPerSender = maxQueuedPerSender
	MaxQueued          = maxQueued
)
