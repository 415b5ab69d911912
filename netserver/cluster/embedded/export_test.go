package embedded

// SyncsAlways reports what the running JetStream does.
func (s *Server) SyncsAlways() bool { return s.nats.JetStreamConfig().SyncAlways }

// Check is what Start does before it touches the disk or listens.
func (c Config) Check() error {
	_, err := c.options()
	return err
}
