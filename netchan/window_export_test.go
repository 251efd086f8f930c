package netchan

import "github.com/tickwire/tickwire/netchan/internal/channel"

// Channel lets a test weigh a connection, and seal packets of its own making.
func (c *Conn) Channel() *channel.Channel { return c.channel }
