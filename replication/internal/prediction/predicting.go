package prediction

// Predicting reports whether a shared system is running, so that what it writes is predicted.
func (c *Client) Predicting() bool { return c.journal.running && c.journal.shared }
