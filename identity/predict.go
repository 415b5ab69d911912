package identity

// IsReplaying reports whether the object's client is running a predicted step again, after a
// correction. Such a step should play no sound or other effect. It is never true on a server.
func (i *extended) IsReplaying() bool { return i.e.World != nil && i.e.World.Replaying }
