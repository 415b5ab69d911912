package handshake

// Guard adds a last check before each admission, to a queue that has no Authenticate. check runs
// once for a client, on the server's goroutine, and may set its Session. Unless it returns an
// error, the client is admitted at once. A client that resumes is not checked.
func (q *Queue) Guard(check func(c *Client) error) {
	room := q.config.Room
	q.config.Room = func(c *Client) error {
		if err := room(c); err != nil {
			return err
		}
		return check(c)
	}
}
