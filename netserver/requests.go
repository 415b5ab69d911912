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
	setOnce(asked, &s.byMessage[asked.Index].request, func(c *Conn, call wire.Call) error {
		value, err := registry.Decode[M](asked, call.Body, s.config.Limits.MessageDepth)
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
			s.postReply(reply{c, request, answered, encoded, failure != nil})
		})
		return nil
	})
}

func failureCall(request uint64, err error) []byte {
	failure, ok := errors.AsType[*message.Error](err)
	if !ok {
		failure = &message.Error{Text: err.Error()}
	}
	body := append(binary.AppendVarint(nil, int64(failure.Code)), failure.Text...)
	return wire.Call{Form: wire.FormFailure, Target: request, Body: body}.Append(nil)
}

func (s *Server) takeRequest(c *Conn, call wire.Call, handler func(*Conn, wire.Call) error) error {
	s.takeReplies()
	if _, taken := c.requests[call.Target]; taken {
		return fmt.Errorf("request %d is already waiting", call.Target)
	}
	limit, m := s.config.Limits.Requests, s.catalog.Messages[call.Message]
	if len(c.requests) >= limit {
		maps.DeleteFunc(c.requests, func(_, tick uint64) bool { return time.Duration(s.tick-tick)*s.dt > requestLifetime })
	}
	var refusal error
	switch {
	case handler == nil:
		refusal = fmt.Errorf("the server has no handler for the request %s", m.Name)
	case len(c.requests) >= limit:
		refusal = fmt.Errorf("%d requests are already waiting for replies", limit)
	}
	if refusal != nil {
		s.stats.DroppedInputs++
		s.queueReply(reply{conn: c, message: m, call: failureCall(call.Target, refusal)})
		return nil
	}
	if c.requests == nil {
		c.requests = map[uint64]uint64{}
	}
	c.requests[call.Target] = s.tick
	return handler(c, call)
}

func (s *Server) postReply(r reply) {
	s.door.Lock()
	defer s.door.Unlock()
	s.door.replies = append(s.door.replies, r)
	s.door.hasReplies.Store(true)
}

// takeReplies queues the replies given so far. It precedes every other call that is queued,
// so that a reply given on the server's goroutine keeps its place among them.
func (s *Server) takeReplies() {
	if !s.door.hasReplies.Load() {
		return
	}
	s.door.Lock()
	replies := s.door.replies
	s.door.replies = nil
	s.door.hasReplies.Store(false)
	s.door.Unlock()
	for _, r := range replies {
		if delete(r.conn.requests, r.request); r.failed {
			s.stats.HandlerErrors++
		}
		s.queueReply(r)
	}
}

func (s *Server) queueReply(r reply) {
	start := len(s.callBytes)
	s.callBytes = append(s.callBytes, r.call...)
	s.queue(call{audience: toConn, conn: r.conn, message: r.message, start: start, end: len(s.callBytes)})
}
