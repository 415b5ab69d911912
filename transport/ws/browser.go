//go:build js

package ws

import (
	"crypto/tls"

	"github.com/coder/websocket"
)

func dialOptions(*tls.Config) *websocket.DialOptions { return nil }

// hangUp avoids CloseNow, whose status code a browser refuses to send.
func hangUp(socket *websocket.Conn) error { return socket.Close(websocket.StatusNormalClosure, "") }
