package ws

import (
	"net"
	"net/http"
)

// ClientOf returns the address that a listener with these trusted proxies gives a request.
func ClientOf(r *http.Request, trusted ...string) net.Addr {
	p, _ := parseProxies(trusted)
	client, _ := p.clientOf(r)
	return client
}
