package netserver

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/transport"
)

// smallInput is the largest payload that is decoded without waiting for a turn.
const smallInput = 256

// decoding shares out a tick's time for decoding input, by pack's measure of its cost.
//
// A quarter of the tick is divided evenly among the connections, for their small inputs. An
// input that is large, or past that share, waits in a queue for another quarter. The queue
// serves first the connection that has had the least from it.
type decoding struct {
	budget pack.Cost // of each quarter
	share  pack.Cost // of one connection, in this tick
	queue  decodeQueue
	// served is the least that a connection counts as having had, so that none can save up.
	served pack.Cost
}

// decodeAccount is one connection's place in the sharing.
type decodeAccount struct {
	spent  pack.Cost // by the input being handled
	used   pack.Cost // of its share, with what it overdrew in earlier ticks
	served pack.Cost // by the queue

	queued  bool
	waiting transport.Packet // while queued; valid until the link's next Receive
}

// turn orders the queue. Among equals, a short input goes first.
func (a *decodeAccount) turn() pack.Cost { return a.served + readCost(a.waiting) }

// readCost is the part of an input's cost that pack does not measure.
func readCost(packet transport.Packet) pack.Cost { return 100 + 10*pack.Cost(len(packet.Payload)) }

func newDecoding(dt time.Duration) decoding { return decoding{budget: pack.Cost(dt / 4)} }

func (d *decoding) startTick(conns int) { d.share = d.budget/pack.Cost(max(1, conns)) + 1 }

// admits reports whether c may have packet decoded now. If not, it is queued.
func (d *decoding) admits(c *Conn, packet transport.Packet) bool {
	a := &c.input.account
	if len(packet.Payload) <= smallInput && a.used < d.share {
		return true
	}
	a.queued, a.waiting, a.served = true, packet, max(a.served, d.served)
	heap.Push(&d.queue, c)
	return false
}

// withdraw drops the input that c has waiting, if any.
func (d *decoding) withdraw(c *Conn) {
	if a := &c.input.account; a.queued {
		heap.Remove(&d.queue, slices.Index(d.queue, c))
		a.queued, a.waiting = false, transport.Packet{}
	}
}

// next takes the input whose turn it is from the queue.
func (d *decoding) next() (*Conn, transport.Packet) {
	c := heap.Pop(&d.queue).(*Conn)
	a := &c.input.account
	packet := a.waiting
	a.queued, a.waiting, d.served = false, transport.Packet{}, a.served
	return c, packet
}

// A decodeQueue is a heap of the connections that have an input waiting.
type decodeQueue []*Conn

func (q *decodeQueue) Len() int      { return len(*q) }
func (q *decodeQueue) Swap(i, j int) { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *decodeQueue) Push(c any)    { *q = append(*q, c.(*Conn)) }

func (q *decodeQueue) Less(i, j int) bool {
	a, b := (*q)[i], (*q)[j]
	return cmp.Or(cmp.Compare(a.input.account.turn(), b.input.account.turn()), cmp.Compare(a.id, b.id)) < 0
}

func (q *decodeQueue) Pop() any {
	last := len(*q) - 1
	c := (*q)[last]
	(*q)[last], *q = nil, (*q)[:last]
	return c
}

// decode reads the body of a call from c, and charges c for it.
func decode[M any](c *Conn, m *registry.Message, body []byte) (M, error) {
	value, cost, err := registry.DecodeMetered[M](m, body, c.server.config.Limits.MessageDepth)
	c.input.account.spent += cost
	return value, err
}
