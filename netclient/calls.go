package netclient

import (
	"fmt"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// messageHandlers are the handlers of one message type. Each decodes a body, and returns an
// error only if that is malformed.
type messageHandlers struct {
	plain func(body []byte) error
	rpc   registry.Dispatch[func(o identity.Object, body []byte) error]
}

// Handle sets the handler of plain messages of type M. It panics if M has one already.
// A message or an RPC that has no handler is skipped.
func Handle[M any](c *Client, handler func(m M)) {
	m := registry.Handled[M](c.catalog)
	if c.byMessage[m.Index].plain != nil {
		panic(fmt.Sprintf("kagami: %s has a handler already", m.Name))
	}
	c.byMessage[m.Index].plain = func(body []byte) error {
		value, err := registry.Decode[M](m, body, pack.FromServer)
		if err == nil {
			handler(value)
		}
		return err
	}
}

// HandleRPC sets the handler of RPCs of type M on objects of type T. For each object the
// handler of its exact type runs, or else the first one for an interface that it implements.
func HandleRPC[T identity.Object, M any](c *Client, handler func(o T, m M)) {
	m := registry.Handled[M](c.catalog)
	c.byMessage[m.Index].rpc.Add(c.catalog, registry.Match[T](c.catalog), m, func(o identity.Object, body []byte) error {
		value, err := registry.Decode[M](m, body, pack.FromServer)
		if err == nil {
			handler(o.(T), value)
		}
		return err
	})
}

// RemoveHandler removes all the handlers of M, for messages and RPCs. To replace a handler, remove
// it and add another; a handler may do that itself.
func RemoveHandler[M any](c *Client) {
	c.byMessage[registry.Handled[M](c.catalog).Index] = messageHandlers{}
}

// Send sends the server a message: a value of a registered type, or a pointer to one.
// One past the server's size limit fails with transport.ErrTooLarge, and the connection stays.
func (c *Client) Send(m any) error { return c.send(wire.Call{Form: wire.FormMessage}, m) }

// Command is [Client.Send] for the server's handler of m on o. The server drops it unless the
// client then owns o, or the handler accepts any observer.
func (c *Client) Command(o identity.Object, m any) error {
	switch r := c.find(o); {
	case !c.IsConnected():
		return ErrNotConnected
	case cast.EntityOf(o) == nil:
		return fmt.Errorf("%w: Command was given a nil object (%T)", ErrNotSpawned, o)
	case r == nil:
		return fmt.Errorf("%w: a %T", ErrNotSpawned, o)
	default:
		return c.send(wire.Call{Form: wire.FormObject, Target: r.id}, m)
	}
}

func (c *Client) send(head wire.Call, value any) error {
	m, err := c.catalog.MessageOf(value)
	s := c.session
	switch {
	case err != nil:
		return err
	case !c.IsConnected():
		return ErrNotConnected
	case s.world.Replaying && head.Form == wire.FormRequest:
		return errReplaying
	case s.world.Replaying: // the step has had its turn to send
		return nil
	case s.numbers[m.Index] < 0:
		return fmt.Errorf("%w: %s", ErrUnknownMessage, m.Name)
	}
	channel := transport.Unreliable
	if !m.Unreliable || head.Form == wire.FormRequest {
		channel = transport.Reliable
		s.sendWrites() // so that the handler sees them
	}
	head.Message = uint64(s.numbers[m.Index])
	if s.out, err = m.AppendCall(s.beginCall(channel), head, value); err != nil {
		return err
	}
	if len(s.out) > s.inputBytes {
		return fmt.Errorf("kagami: message %s is %w: it takes %d bytes, and the server accepts %d", m.Name, transport.ErrTooLarge, len(s.out), s.inputBytes)
	}
	s.transmit(channel, s.out)
	return nil
}

// queueCall puts a call in the event queue. It reports false for an RPC whose object the client does not hold.
func (s *session) queueCall(received wire.Call) bool {
	q, c := &s.events, call{Call: received}
	if c.Form == wire.FormObject {
		if c.target = s.held(c.Target); c.target == nil {
			return false
		}
	}
	switch {
	case c.target != nil && c.target.object == nil: // of a type that the client lacks
	case c.target != nil && c.target.gone:
		q.lastCalls = append(q.lastCalls, c)
	default:
		q.calls = append(q.calls, c)
	}
	return true
}

func (s *session) dispatchCall(c call) {
	if c.Form == wire.FormFailure {
		s.requests.fail(c.Call)
		return
	}
	switch m := s.messages[c.Message]; {
	case c.Form == wire.FormRequest:
		s.requests.answer(c.Call, m)
	case m == nil:
	case c.Form == wire.FormObject:
		if handler, ok := s.byMessage[m.Index].rpc.For(c.target.bound.local); ok {
			s.end(handler(c.target.object, c.Body))
		}
	case s.byMessage[m.Index].plain != nil:
		s.end(s.byMessage[m.Index].plain(c.Body))
	}
}
