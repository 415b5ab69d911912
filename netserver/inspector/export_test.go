package inspector

import (
	"net/url"

	"github.com/kagami/kagami/netserver"
)

// Snapshot lets tests decode an answer.
type Snapshot = snapshot

// ServerList does too.
type ServerList = serverList

// TakeSnapshot is the part of a request that runs on the server's goroutine.
func TakeSnapshot(srv *netserver.Server, values url.Values) (*Snapshot, error) {
	q, err := parseQuery(values)
	if err != nil {
		return nil, err
	}
	return takeSnapshot(srv, q), nil
}
