package netclient

import (
	"fmt"
	"time"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/message"
)

// requests are those that await an outcome. They are numbered in the order sent, which is
// also the order of their deadlines.
type requests struct {
	first   uint64 // the number of waiting[0]
	waiting []request
}

type request struct {
	sent  time.Time // not counting interruptions since
	reply *registry.Message
	done  func(body []byte, err error) // nil once it has had its outcome
}

// Request sends the server m and asks for a reply of the registered type R. Unless it returns
// an error, done is called exactly once, inside a later Tick or Close: with the reply, the
// handler's *message.Error, [ErrRequestTimeout], or the reason why the connection ended.
func Request[R any](c *Client, m any, done func(reply R, err error)) error {
	reply := registry.Handled[R](c.catalog)
	if !c.IsConnected() {
		return ErrNotConnected
	}
	q := &c.session.requests
	if err := c.send(wire.Call{Form: wire.FormRequest, Target: q.first + uint64(len(q.waiting))}, m); err != nil {
		return err
	}
	q.waiting = append(q.waiting, request{c.session.now(), reply, func(body []byte, err error) {
		var value R
		if err == nil {
			value, err = registry.Decode[R](reply, body, pack.FromServer)
		}
		done(value, err)
	}})
	return nil
}

// take returns a request that is about to get its outcome, unless it has had one.
func (q *requests) take(number uint64) (r request, ok bool) {
	if i := number - q.first; i < uint64(len(q.waiting)) {
		r, q.waiting[i].done = q.waiting[i], nil
	}
	for len(q.waiting) > 0 && q.waiting[0].done == nil {
		q.first, q.waiting = q.first+1, q.waiting[1:]
	}
	return r, r.done != nil
}

func (q *requests) answer(c wire.Call, m *registry.Message) {
	switch r, ok := q.take(c.Target); {
	case !ok:
	case m != r.reply:
		r.done(nil, fmt.Errorf("kagami: the server's reply is not a %s", r.reply.Name))
	default:
		r.done(c.Body, nil)
	}
}

func (q *requests) fail(c wire.Call) {
	if r, ok := q.take(c.Target); ok {
		code, text, _ := c.Failure() // the decoder has checked it
		r.done(nil, &message.Error{Code: code, Text: string(text)})
	}
}

func (q *requests) expire(now time.Time, timeout time.Duration) {
	q.failWhile(ErrRequestTimeout, func(r request) bool { return now.Sub(r.sent) >= timeout })
}

// postpone takes an interruption off the time that each request has waited.
func (q *requests) postpone(from, to time.Time) {
	for i := range q.waiting {
		r := &q.waiting[i]
		r.sent = to.Add(-max(0, from.Sub(r.sent)))
	}
}

func (q *requests) failAll(reason error) { q.failWhile(reason, func(request) bool { return true }) }

// failWhile fails the oldest request for as long as that is due.
func (q *requests) failWhile(reason error, due func(request) bool) {
	panics.Drain(nil, func() bool {
		if len(q.waiting) == 0 || !due(q.waiting[0]) {
			return false
		}
		r, _ := q.take(q.first)
		r.done(nil, reason)
		return true
	})
}
