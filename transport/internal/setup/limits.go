// Package setup checks what a user passes to a network transport, and fills in the defaults.
package setup

import (
	"cmp"
	"fmt"
	"net"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
)

// Limits are a user's limits, checked and with no field left zero.
type Limits struct {
	transport.Limits
	KeepAlive time.Duration
}

// ListenerLimits completes l for the accepting side.
func ListenerLimits(l transport.Limits) (Limits, error) { return complete(l, 4<<20) }

// DialerLimits completes l for the dialling side, which has a whole world to take in.
func DialerLimits(l transport.Limits) (Limits, error) { return complete(l, 64<<20) }

func complete(l transport.Limits, receiveQueue int) (Limits, error) {
	err := cmp.Or(
		fill("DialTimeout", &l.DialTimeout, 10*time.Second),
		fill("HandshakeTimeout", &l.HandshakeTimeout, 10*time.Second),
		fill("Handshakes", &l.Handshakes, 16384),
		fill("IdleTimeout", &l.IdleTimeout, 20*time.Second),
		fill("StallTimeout", &l.StallTimeout, 30*time.Second),
		fill("CloseTimeout", &l.CloseTimeout, 5*time.Second),
		fill("ReceiveQueueBytes", &l.ReceiveQueueBytes, receiveQueue),
	)
	keepAlive := min(time.Second, l.IdleTimeout/4, l.StallTimeout/4)
	return Limits{l, max(keepAlive, time.Millisecond)}, err
}

func fill[T int | time.Duration](name string, field *T, fallback T) error {
	if *field < 0 {
		return fmt.Errorf("negative Limits.%s: %v", name, *field)
	}
	*field = cmp.Or(*field, fallback)
	return nil
}

// Idle returns the reason for passing IdleTimeout.
func (l Limits) Idle() *transport.CloseError {
	return frame.Errorf(transport.ErrTimeout, "nothing arrived for %v", l.IdleTimeout)
}

// Stalled returns the reason for passing StallTimeout.
func (l Limits) Stalled() *transport.CloseError {
	return frame.Errorf(transport.ErrTooSlow, "nothing was acknowledged for %v", l.StallTimeout)
}

// Unanswered returns the reason for passing DialTimeout.
func (l Limits) Unanswered(server net.Addr) *transport.CloseError {
	return frame.Errorf(transport.ErrTimeout, "no answer from %v within %v", server, l.DialTimeout)
}
