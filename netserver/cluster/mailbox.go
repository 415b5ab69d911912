package cluster

import (
	"context"
	"sync"
	"time"

	"github.com/kagami/kagami/netserver/cluster/internal/bus"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
)

// mailOverhead is what a message counts for, besides its body. A zone that is bus.MaxBytes behind drops messages.
const mailOverhead = 256

// A mailbox takes work to a zone's goroutine, which does it between ticks.
type mailbox struct {
	wake   signal
	mu     sync.Mutex
	jobs   []func()
	bytes  int
	closed bool
}

// post reports whether the job will run. It is for the zone's own work, which is bounded by the zone.
func (m *mailbox) post(job func()) bool { return m.postSized(0, job) }

func (m *mailbox) postSized(size int, job func()) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed || size > 0 && m.bytes > bus.MaxBytes {
		return false
	}
	m.jobs, m.bytes = append(m.jobs, job), m.bytes+size
	m.wake.raise()
	return true
}

// take returns the jobs. After the last, it takes no more.
func (m *mailbox) take(last bool) (jobs []func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	jobs, m.jobs, m.bytes, m.closed = m.jobs, nil, 0, last
	return jobs
}

// enqueue takes a message on any goroutine.
func (z *Zone) enqueue(m bus.Message) {
	z.mail.postSized(len(m.Body)+mailOverhead, func() {
		if z.phase != closing && z.alive() {
			z.receive(m)
		}
	})
}

// post runs a job on the zone's goroutine, unless the zone has ended by then.
func (z *Zone) post(job func()) {
	z.mail.post(func() {
		if z.alive() {
			job()
		}
	})
}

func (z *Zone) readMail(last bool) {
	for _, job := range z.mail.take(last) {
		job()
	}
}

// ask sends a request, and calls done on the zone's goroutine.
func ask[T any](z *Zone, address string, kind bus.Kind, body []byte, timeout time.Duration, done func(answer T, err error)) {
	z.term.bus.Ask(address, kind, body, timeout, func(b []byte, err error) {
		var answer T
		if err == nil {
			answer, err = store.Decode[T](b)
		}
		z.post(func() { done(answer, err) })
	})
}

// request sends a request, and waits for its answer.
func request[T any](ctx context.Context, t *term, address string, kind bus.Kind, body []byte, timeout time.Duration) (answer T, err error) {
	b, err := t.bus.Request(ctx, address, kind, body, timeout)
	if err != nil {
		return answer, err
	}
	return store.Decode[T](b)
}

// decoded calls handle with a message's body, or logs why it cannot.
func decoded[T any](z *Zone, m bus.Message, handle func(bus.Message, T)) {
	if body, err := store.Decode[T](m.Body); err != nil {
		z.warn("dropping a message from another node", "kind", m.Kind, "err", err)
	} else {
		handle(m, body)
	}
}
