package netserver

import (
	"fmt"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/wire"
)

type handlers struct {
	byMessage       []messageHandlers
	moveValidators  registry.PerType[moveValidator]
	fieldValidators registry.PerType[fieldValidator]
}

// messageHandlers are the handlers of one message type. Each decodes the call's body, and
// returns an error only if that is malformed.
type messageHandlers struct {
	plain, request func(c *Conn, call wire.Call) error
	command        registry.Dispatch[commandHandler]
	hasCommand     bool
}

type commandHandler struct {
	anyObserver bool
	run         func(c *Conn, o identity.Object, call wire.Call) error
}

// Handle sets the handler of plain messages of type M, which any admitted client may send.
// An error that it returns is logged and counted. It panics if M has a handler already.
func Handle[M any](s *Server, handler func(c *Conn, m M) error) {
	m := registry.Handled[M](s.catalog)
	setOnce(m, &s.handlers.byMessage[m.Index].plain, func(c *Conn, call wire.Call) error {
		value, err := decode[M](c, m, call.Body)
		if err == nil {
			c.report(m, handler(c, value))
		}
		return err
	})
}

func setOnce(m *registry.Message, slot *func(*Conn, wire.Call) error, handler func(*Conn, wire.Call) error) {
	if *slot != nil {
		panic(fmt.Sprintf("kagami: %s has a handler already", m.Name))
	}
	*slot = handler
}

// HandleCommand sets the handler of commands of type M to objects of type T, which is a
// registered pointer type or an interface. For each object the handler of its exact type
// runs, or else the first one for an interface that it implements.
//
// A command runs only for a connection that is in the world and owns the object. One that
// has lost a race for that is dropped. That, or an error from the handler, is logged and counted.
func HandleCommand[T identity.Object, M any](s *Server, handler func(c *Conn, o T, m M) error) {
	addCommand(s, false, handler)
}

// HandleObserverCommand is [HandleCommand] for a command that any connection which sees the
// object may send, such as opening a door.
func HandleObserverCommand[T identity.Object, M any](s *Server, handler func(c *Conn, o T, m M) error) {
	addCommand(s, true, handler)
}

func addCommand[T identity.Object, M any](s *Server, anyObserver bool, handler func(*Conn, T, M) error) {
	m := registry.Handled[M](s.catalog)
	run := func(c *Conn, o identity.Object, call wire.Call) error {
		value, err := decode[M](c, m, call.Body)
		if e := cast.Entity(identity.Of(o)); err == nil && e.IsGhost() {
			c.forwardCommand(e.Handle, m.Name, call.Body)
		} else if err == nil {
			c.report(m, handler(c, o.(T), value))
		}
		return err
	}
	handlers := &s.handlers.byMessage[m.Index]
	handlers.hasCommand = true
	handlers.command.Add(s.catalog, registry.Match[T](s.catalog), m, commandHandler{anyObserver, run})
}

// RemoveHandler removes all the handlers of M: for messages, commands and requests. Later calls
// are treated as having none, and requests that wait may still be answered. To replace a handler,
// remove it and add another; a handler may do that itself.
func RemoveHandler[M any](s *Server) {
	s.handlers.byMessage[registry.Handled[M](s.catalog).Index] = messageHandlers{}
}

// handleCall hands a client's call to its handler.
func (c *Conn) handleCall(call wire.Call) error {
	s := c.server
	if call.Message >= uint64(len(s.handlers.byMessage)) || call.Form == wire.FormFailure {
		return fmt.Errorf("there is no call of form %d with message %d", call.Form, call.Message)
	}
	handlers, name := &s.handlers.byMessage[call.Message], s.catalog.Messages[call.Message].Name
	switch {
	case call.Form == wire.FormRequest:
		return c.handleRequest(call, handlers.request)
	case call.Form == wire.FormMessage && handlers.plain != nil:
		return handlers.plain(c, call)
	case call.Form == wire.FormObject && handlers.hasCommand:
		return c.handleCommand(call, name, &handlers.command)
	case handlers.hasCommand:
		c.drop(name, call.Target, dropNotAMessage)
	case handlers.plain != nil:
		c.drop(name, call.Target, dropNotACommand)
	case handlers.request != nil:
		c.drop(name, call.Target, dropIsARequest)
	default:
		c.drop(name, call.Target, dropNoHandler)
	}
	return nil
}

func (c *Conn) handleCommand(call wire.Call, name string, handlers *registry.Dispatch[commandHandler]) error {
	s := c.server
	h, spawned := s.objects.ByID(call.Target)
	if !spawned {
		c.drop(name, call.Target, dropGone)
		return nil
	}
	entry := &s.objects.Entries[h]
	switch handler, ok := handlers.For(entry.Type); {
	case !ok:
		c.drop(name, call.Target, dropWrongObject)
	case !c.peer.Observer.Active():
		c.drop(name, call.Target, dropNotInWorld)
	case entry.Owner == c.id || handler.anyObserver && s.interest.Holds(&c.peer.Observer, h):
		return handler.run(c, entry.Object, call)
	case handler.anyObserver:
		c.drop(name, call.Target, dropNotSeen)
	default:
		c.drop(name, call.Target, dropNotOwner)
	}
	return nil
}
