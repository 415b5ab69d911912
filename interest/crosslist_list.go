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
	band       *crossBand // nil unless it is in that band's list, or among its arrivals
	kind       nodeKind
	unswept    bool  // it is a jumper's, and the search at hand has yet to pass it
	viewerAt   int32 // of a low edge, in band.viewers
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

// A sortedList keeps its nodes between two that no other can pass.
type sortedList struct {
	head, tail crossNode
	// posts let an insertion start near its place. They are hints, which go stale as nodes
	// move or leave, and are renewed once the detours have cost as much as that does.
	posts  []signpost
	detour int
}

// A signpost is a node, and where it was when the posts were set.
type signpost struct {
	at   float64
	node *crossNode
}

const (
	postGap    = 16 // nodes from one post to the next
	postsTried = 4
)

func (a *sortedList) init() {
	a.head = crossNode{at: math.Inf(-1), next: &a.tail}
	a.tail = crossNode{at: math.Inf(1), prev: &a.head}
}

// merge sorts nodes that are in no list, and puts each in this one.
func (a *sortedList) merge(batch []*crossNode) {
	slices.SortFunc(batch, func(m, n *crossNode) int {
		return cmp.Or(cmp.Compare(m.at, n.at), cmp.Compare(m.kind, n.kind))
	})
	prev := &a.head
	for _, n := range batch {
		if prev.next.before(n) {
			prev = a.seek(n, a.nearest(n.band, n.at, prev))
		}
		n.linkAfter(prev)
		prev = n
	}
}

// nearest returns whichever is closest to a coordinate: best, or one of the posts about there.
func (a *sortedList) nearest(band *crossBand, at float64, best *crossNode) *crossNode {
	i, _ := slices.BinarySearchFunc(a.posts, at, func(p signpost, at float64) int { return cmp.Compare(p.at, at) })
	for _, p := range a.posts[max(i-postsTried/2, 0):min(i+postsTried/2, len(a.posts))] {
		if p.node.next != nil && p.node.band == band && math.Abs(p.node.at-at) < math.Abs(best.at-at) {
			best = p.node
		}
	}
	return best
}

// seek returns the node that n belongs after, starting from prev.
func (a *sortedList) seek(n, prev *crossNode) *crossNode {
	steps := 0
	for ; n.before(prev); steps++ {
		prev = prev.prev
	}
	for ; prev.next.before(n); steps++ {
		prev = prev.next
	}
	if a.detour += max(steps-postGap, 0); a.detour > postGap*len(a.posts) {
		a.setPosts()
	}
	return prev
}

func (a *sortedList) setPosts() {
	clear(a.posts)
	a.posts, a.detour = a.posts[:0], 0
	for n, i := a.head.next, 0; n != &a.tail; n, i = n.next, i+1 {
		if i%postGap == 0 {
			a.posts = append(a.posts, signpost{n.at, n})
		}
	}
}
