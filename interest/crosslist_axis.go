package interest

import (
	"cmp"
	"math"
	"slices"
)

// A nodeKind orders the nodes at one coordinate, which puts an object on an edge inside it.
type nodeKind int8

const (
	lowEdge nodeKind = iota - 1
	objectPoint
	highEdge
)

type crossNode struct {
	at         float64
	prev, next *crossNode // nil while it is in no list
	entry      *crossEntry
	kind       nodeKind
}

func (n *crossNode) before(other *crossNode) bool {
	return n.at < other.at || n.at == other.at && n.kind < other.kind
}

func (n *crossNode) unlink() {
	if n.next != nil {
		n.prev.next, n.next.prev = n.next, n.prev
		n.prev, n.next = nil, nil
	}
}

func (n *crossNode) linkAfter(prev *crossNode) {
	n.prev, n.next = prev, prev.next
	n.prev.next, n.next.prev = n, n
}

// A crossAxis is a sorted list between two nodes that no other can pass.
type crossAxis struct{ head, tail crossNode }

func (a *crossAxis) init() {
	a.head = crossNode{at: math.Inf(-1), next: &a.tail}
	a.tail = crossNode{at: math.Inf(1), prev: &a.head}
}

// span returns the distance from the first node to the last.
func (a *crossAxis) span() float64 { return a.tail.prev.at - a.head.next.at }

// merge sorts nodes that are in no list, and puts them in this one in a single pass.
func (a *crossAxis) merge(batch []*crossNode) {
	slices.SortFunc(batch, func(m, n *crossNode) int {
		return cmp.Or(cmp.Compare(m.at, n.at), cmp.Compare(m.kind, n.kind))
	})
	prev := &a.head
	for _, n := range batch {
		for prev.next.before(n) {
			prev = prev.next
		}
		n.linkAfter(prev)
		prev = n
	}
}
