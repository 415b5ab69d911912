package probe

import (
	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/transport"
)

// A ZoneHost is what a cluster can do with a server, beyond its public API. Connections go by their IDs.
type ZoneHost interface {
	// RunJobs does now what waits for the start of the next tick: Do's jobs, and the answers to transfers.
	RunJobs()
	// Answer is ReceiveTransfer without the wait.
	Answer(transfer.Message) transfer.Message
	// IsFollowing reports whether a connection's client has reached the target of its transfer.
	IsFollowing(conn uint64) bool
	// Frozen returns the snapshot of what a connection's transfer has frozen, or nil.
	Frozen(conn uint64) []byte
	// FailTransfer keeps a connection's transfer from committing, if it has not.
	FailTransfer(conn uint64, cause error)
	// End is Kick with any reason.
	End(conn uint64, reason transport.Reason)
	// DestroyOwned destroys objects of a connection, all of them before any callback hears of one.
	DestroyOwned(conn uint64, handles []int32)
	// ExportLogin calls Config.ExportSession for a client that is not admitted. Any goroutine may call it.
	ExportLogin(client *handshake.Client, session any) ([]byte, error)
}

// ZoneHooks are a cluster's say in a server's work. The zero value has none.
type ZoneHooks struct {
	// Joining precedes a connection's OnJoin callbacks, which do not run if it returns true.
	Joining func(conn uint64) (hasPlayer bool)
	// Leaving follows a connection's OnDisconnect callbacks, while what it owns is intact.
	Leaving func(conn uint64)
	// HoldFreezes keeps every transfer from going on to its freeze.
	HoldFreezes bool
}
