package netclient

import (
	"cmp"
	"fmt"
	"time"
)

// Config holds a client's settings. Its zero value works.
type Config struct {
	// Credentials go to the server's Authenticate. With Route and Version they may take 32 KiB.
	// Only a transport with TLS keeps them secret.
	Credentials []byte
	// Route picks one of the servers behind a netserver.Route.
	Route string
	// Version is the game's own, for the server to compare with its Config.Version.
	Version string
	// ManualReady makes the client wait for [Client.Ready], after connecting and after each
	// change of scene. By default it is ready at once.
	ManualReady bool
	// ConnectTimeout is how long it may take to be admitted. The default is 30 s.
	ConnectTimeout time.Duration
	// RequestTimeout is how long a request waits for its reply. The default is 30 s.
	RequestTimeout time.Duration
	// MaxObjects is how many objects the server may make the client hold. The default is 1,048,576.
	MaxObjects int
	// SendQueueBytes is how much may wait for the server to take it before the client
	// gives up the connection. The default is 8 MiB.
	SendQueueBytes int
	// Interpolation tunes [Client.Interpolated].
	Interpolation Interpolation
	// Timeline delays spawns, despawns, field changes, hooks, RPCs and messages until the moment
	// that [Client.Interpolated] draws, so that they match the picture. Objects that the client
	// owns, and replies, are not delayed.
	Timeline bool
	// PredictionTolerance is how far a predicted coordinate, angle or float may be from the server's
	// before [OnCorrection] hears of it. The client takes the server's state either way. The default is none.
	PredictionTolerance float64
}

func (c *Config) settle() error {
	if c.ConnectTimeout < 0 || c.RequestTimeout < 0 || c.MaxObjects < 0 || c.SendQueueBytes < 0 {
		return fmt.Errorf("kagami: Config has a negative limit: ConnectTimeout %v, RequestTimeout %v, MaxObjects %d, SendQueueBytes %d",
			c.ConnectTimeout, c.RequestTimeout, c.MaxObjects, c.SendQueueBytes)
	}
	if !(c.PredictionTolerance >= 0) {
		return fmt.Errorf("kagami: Config.PredictionTolerance is %v, and must be 0 or more", c.PredictionTolerance)
	}
	c.ConnectTimeout, c.RequestTimeout = cmp.Or(c.ConnectTimeout, 30*time.Second), cmp.Or(c.RequestTimeout, 30*time.Second)
	c.MaxObjects, c.SendQueueBytes = cmp.Or(c.MaxObjects, 1<<20), cmp.Or(c.SendQueueBytes, 8<<20)
	return c.Interpolation.settle()
}
