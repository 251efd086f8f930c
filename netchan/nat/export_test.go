package nat

// MaxAttempts is for the test that reaches it.
const MaxAttempts = maxAttempts
