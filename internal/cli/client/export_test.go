package client

import "time"

// Hurry shortens the waits for an unavailable server and a silent stream.
func (c *Client) Hurry(patience, silence time.Duration) { c.patience, c.silence = patience, silence }
