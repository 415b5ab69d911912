package netserver

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/message"
)

// requestLifetime is how long a request that the game never answers counts against its client.
const requestLifetime = time.Minute

// A reply is an encoded answer on its way to the server's goroutine.
type reply struct {
	conn    *Conn
	request uint64
	message *registry.Message
	call    []byte
	failed  bool
}

// HandleRequest sets the handler of requests of type M, which any admitted client may send.
// The handler calls reply, at once or later and from any goroutine; only the first call
// counts. An error given to reply reaches the client as a *message.Error, text and all.
// It panics if M has a request handler already.
func HandleRequest[M, R any](s *Server, handler func(c *Conn, m M, reply func(R, error))) {
	asked, answered := registry.Handled[M](s.catalog), registry.Handled[R](s.catalog)
	setOnce(asked, &s.handlers.byMessage[asked.Index].request, func(c *Conn, call wire.Call) error {
		value, err := decode[M](c, asked, call.Body)
		if err != nil {
			return err
		}
		var replied atomic.Bool
		request := call.Target
		handler(c, value, func(result R, failure error) {
			if replied.Swap(true) {
				return
			}
			var encoded []byte
			if failure == nil {
				encoded, failure = answered.AppendCall(nil, wire.Call{Form: wire.FormRequest, Message: uint64(answered.Index), Target: request}, &result)
			}
			if failure != nil {
				encoded = failureCall(request, failure)
			}
			s.inbox.addReply(reply{c, request, answered, encoded, failure != nil})
		})
		return nil
	})
}

func failureCall(request uint64, err error) []byte {
	failure, ok := errors.AsType[*message.Error](err)
	if !ok {
		failure = &message.Error{Text: err.Error()}
	}
	return wire.Call{Form: wire.FormFailure, Target: request, Body: failureBody(failure.Code, failure.Text)}.Append(nil)
}

// failureBody returns what wire.Call.Failure reads.
func failureBody(code int32, text string) []byte {
	return append(binary.AppendVarint(nil, int64(code)), text...)
}

func (c *Conn) handleRequest(call wire.Call, handler func(*Conn, wire.Call) error) error {
	s := c.server
	s.queueReplies()
	if _, taken := c.input.requests[call.Target]; taken {
		return fmt.Errorf("request %d is already waiting", call.Target)
	}
	limit, m := s.config.Limits.Requests, s.catalog.Messages[call.Message]
	if len(c.input.requests) >= limit {
		maps.DeleteFunc(c.input.requests, func(_, tick uint64) bool { return time.Duration(s.TickNumber()-tick)*s.dt > requestLifetime })
	}
	var refusal error
	switch {
	case handler == nil:
		c.drop(m.Name, 0, dropNotARequest)
		refusal = fmt.Errorf("the server has no handler for the request %s", m.Name)
	case len(c.input.requests) >= limit:
		c.drop(m.Name, 0, dropTooManyRequests)
		refusal = fmt.Errorf("%d requests are already waiting for replies", limit)
	}
	if refusal != nil {
		s.replicator.QueueReply(&c.peer, m, failureCall(call.Target, refusal))
		return nil
	}
	if c.input.requests == nil {
		c.input.requests = map[uint64]uint64{}
	}
	c.input.requests[call.Target] = s.TickNumber()
	return handler(c, call)
}

// queueReplies queues the replies given so far. It precedes every other call that is queued,
// so that a reply given on the server's goroutine keeps its place among them.
func (s *Server) queueReplies() {
	for _, r := range s.inbox.takeReplies() {
		if delete(r.conn.input.requests, r.request); r.failed {
			s.stats.HandlerErrors++
		}
		s.replicator.QueueReply(&r.conn.peer, r.message, r.call)
	}
}
