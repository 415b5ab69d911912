// Package bus carries messages of any size between nodes, over core NATS. Sending never waits.
// Messages from one node to one address arrive in order, at most once, and any may be lost.
package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// MaxBytes bounds a message, and also all that waits to be sent.
	MaxBytes    = 128 << 20
	maxMessages = 1 << 16 // that wait to be sent, and requests that wait for their answers
)

// The reasons for which a message is not sent, or a request has no answer.
var (
	ErrBusy     = errors.New("kagami: cluster: NATS is away or too slow, and the queue for it is full")
	ErrNoAnswer = errors.New("kagami: cluster: no answer came in time")
)

// A Kind says what a message's body is. 0 is an answer.
type Kind uint8

// A Message is one that has arrived.
type Message struct {
	Kind Kind
	Body []byte
	bus  *Bus
	head header
}

// Answer replies to a request, from any goroutine. It does nothing for a plain message.
func (m Message) Answer(body []byte) {
	if m.head.request != 0 {
		_ = m.bus.post(inboxOf(m.head.sender), header{request: m.head.request}, body) // the request times out
	}
}

// A Bus is safe for concurrent use.
type Bus struct {
	conn   *nats.Conn
	prefix string
	logger *slog.Logger
	id     uint64
	ctx    context.Context

	queue       chan outgoing
	queuedBytes atomic.Int64

	mu       sync.Mutex
	requests map[uint64]*request
	count    uint64
}

type outgoing struct {
	address string
	head    header
	body    []byte
}

type request struct {
	done  func([]byte, error)
	timer *time.Timer
}

func inboxOf(id uint64) string { return "answers." + strconv.FormatUint(id, 36) }

// New returns a Bus whose subjects start with prefix. It works until ctx ends.
func New(ctx context.Context, conn *nats.Conn, prefix string, logger *slog.Logger) (*Bus, error) {
	b := &Bus{
		conn: conn, prefix: prefix + ".", logger: logger, id: rand.Uint64(), ctx: ctx,
		queue: make(chan outgoing, maxMessages), requests: map[uint64]*request{},
	}
	if err := b.Listen(ctx, inboxOf(b.id), func(m Message) { b.finish(m.head.request, m.Body, nil) }); err != nil {
		return nil, err
	}
	go b.publish()
	return b, nil
}

// Listen calls handle for each message to an address, one at a time, until ctx ends.
// It may wait for NATS.
func (b *Bus) Listen(ctx context.Context, address string, handle func(Message)) error {
	parts := assembler{}
	subscription, err := b.conn.Subscribe(b.prefix+address, func(m *nats.Msg) { b.take(parts, m, handle) })
	if err != nil {
		return fmt.Errorf("subscribing to %s%s: %w", b.prefix, address, err)
	}
	context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() }) // it fails only on a closed connection
	return nil
}

func (b *Bus) take(parts assembler, m *nats.Msg, handle func(Message)) {
	switch head, body, err := parts.add(m.Data, time.Now()); {
	case err != nil:
		b.logger.Warn("kagami: cluster: dropping a message", "subject", m.Subject, "err", err)
	case body != nil:
		handle(Message{Kind: head.kind, Body: body, bus: b, head: head})
	}
}

// Send queues a message, and keeps body.
func (b *Bus) Send(address string, kind Kind, body []byte) error {
	return b.post(address, header{kind: kind}, body)
}

func (b *Bus) post(address string, head header, body []byte) error {
	if len(body) > MaxBytes {
		return fmt.Errorf("kagami: cluster: a message of %d bytes, past %d", len(body), MaxBytes)
	}
	if head.sender = b.id; b.queuedBytes.Add(int64(len(body))) <= MaxBytes && b.ctx.Err() == nil {
		select {
		case b.queue <- outgoing{address, head, body}:
			return nil
		default:
		}
	}
	b.queuedBytes.Add(-int64(len(body)))
	return ErrBusy
}

// publish drops what is sent while NATS is away. It would be out of date by its return.
func (b *Bus) publish() {
	var buffer []byte
	for {
		select {
		case m := <-b.queue:
			for buffer = range split(buffer, m.head, m.body, int(b.conn.MaxPayload())) {
				if !b.conn.IsConnected() || b.conn.Publish(b.prefix+m.address, buffer) != nil {
					break
				}
			}
			b.queuedBytes.Add(-int64(len(m.body)))
		case <-b.ctx.Done():
			return
		}
	}
}

// Ask sends a request. done is called once, on any goroutine, perhaps before Ask returns, and must not wait.
func (b *Bus) Ask(address string, kind Kind, body []byte, timeout time.Duration, done func(answer []byte, err error)) {
	b.mu.Lock()
	b.count++
	number, err := b.count, ErrBusy
	full := len(b.requests) >= maxMessages
	b.requests[number] = &request{done, time.AfterFunc(timeout, func() { b.finish(number, nil, ErrNoAnswer) })}
	b.mu.Unlock()
	if !full {
		err = b.post(address, header{kind: kind, request: number}, body)
	}
	if err != nil {
		b.finish(number, nil, err)
	}
}

func (b *Bus) finish(number uint64, answer []byte, err error) {
	b.mu.Lock()
	r := b.requests[number]
	delete(b.requests, number)
	b.mu.Unlock()
	if r != nil {
		r.timer.Stop()
		r.done(answer, err)
	}
}

// Request is Ask that waits for the answer.
func (b *Bus) Request(ctx context.Context, address string, kind Kind, body []byte, timeout time.Duration) ([]byte, error) {
	var answer []byte
	outcome := make(chan error, 1)
	b.Ask(address, kind, body, timeout, func(got []byte, err error) {
		answer = got
		outcome <- err
	})
	select {
	case err := <-outcome:
		return answer, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
