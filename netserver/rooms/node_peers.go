package rooms

import (
	"time"
)

// A peer is another node, with this one's copy of its rooms and claims.
type peer struct {
	name   string
	status status
	heard  time.Duration
	number uint64 // of the latest update
	// stale says that an update was missed. The copy is kept, and mended once everything has come.
	stale  bool
	askAt  time.Duration
	parts  int // of everything, that have come in a row
	named  map[string]bool
	rooms  map[string]*entry
	guests map[string]*visitor // by key
}

func (n *node) isAlive(name string) bool {
	p := n.peers[name]
	return name == n.Node || p != nil && n.clock-p.heard < suspectAfter
}

func (n *node) applyUpdate(from string, u *update) {
	p := n.peers[from]
	if p == nil {
		p = &peer{name: from, rooms: map[string]*entry{}, guests: map[string]*visitor{}}
		n.peers[from], n.sharing.due = p, n.clock // so that it hears of this node at once
		n.logger.Info("kagami: a lobby has joined", "peer", from, "address", u.Status.Address)
	}
	switch {
	case u.Part == 0:
		p.stale, p.parts = p.stale || u.Number != p.number+1, 0
	case u.Part == 1:
		p.parts, p.named = 1, map[string]bool{}
	case u.Part == p.parts+1 && u.Number == p.number:
		p.parts++
	default:
		p.stale, p.parts = true, 0
	}
	if u.Part > 0 && u.Number != p.number {
		p.stale = true // until the last part
	}
	p.status, p.heard, p.number = u.Status, n.clock, u.Number
	for _, c := range u.decoded {
		n.applyChange(p, c)
	}
	if p.parts > 0 && p.parts == u.Parts {
		n.dropCopies(p, p.named)
		p.stale, p.parts, p.named = false, 0, nil
	}
}

func (n *node) applyChange(p *peer, c change) {
	var name string
	switch d := n.server.directory; {
	case c.Room != nil:
		name = c.Room.Info.ID
		d.putCopy(p, c.Room)
	case c.Closed != "":
		d.dropCopy(p, c.Closed)
	case c.Claim != nil:
		name = c.Claim.Guest.Key
		n.putGuest(p, c.Claim)
	case c.Left != "":
		n.dropGuest(p, c.Left)
	}
	if p.parts > 0 {
		p.named[name] = true
	}
}

func (n *node) putGuest(p *peer, c *claim) {
	key := c.Guest.Key
	if v := p.guests[key]; v != nil && v.party.code == c.Party && v.rank == c.Rank && v.claim == c.Claim {
		return
	}
	n.dropGuest(p, key)
	c.Guest.Node = p.name
	v := n.standIn(c.Guest)
	v.rank, v.claim = c.Rank, c.Claim
	p.guests[key], n.server.visitors[v.conn] = v, v
	_ = n.server.claimPlace(v, c.Party) // only a claim of this node's can fail
}

func (n *node) dropGuest(p *peer, key string) {
	if v := p.guests[key]; v != nil {
		delete(p.guests, key)
		n.server.forget(v)
	}
}

// dropCopies forgets a peer's rooms and guests, but for those that are named.
func (n *node) dropCopies(p *peer, named map[string]bool) {
	for id := range p.rooms {
		if !named[id] {
			n.server.directory.dropCopy(p, id)
		}
	}
	for key := range p.guests {
		if !named[key] {
			n.dropGuest(p, key)
		}
	}
}

func (n *node) expirePeers() {
	for _, p := range n.peers {
		switch {
		case n.clock-p.heard >= forgetAfter:
			n.forgetPeer(p, "it has been silent for "+forgetAfter.String())
		case p.stale && n.clock >= p.askAt:
			p.askAt = n.clock + time.Second
			n.post(p.name, envelope{WantAll: true})
		}
	}
}

func (n *node) forgetPeer(p *peer, why string) {
	n.logger.Info("kagami: a lobby has left", "peer", p.name, "rooms", len(p.rooms), "why", why)
	n.dropCopies(p, nil)
	delete(n.peers, p.name)
}

// elsewhere stands for every seat in a copy.
var elsewhere = new(seat)

func (d *directory) putCopy(p *peer, l *listing) {
	d.mu.Lock()
	defer d.mu.Unlock()
	e := p.rooms[l.Info.ID]
	if e == nil {
		if d.byID[l.Info.ID] != nil { // two rooms have drawn the same 60 bits
			return
		}
		e = &entry{node: p.name, number: l.Number, info: l.Info}
		p.rooms[l.Info.ID] = e
		d.list(e)
	}
	e.info, e.ending = l.Info, l.Ending
	d.setCopiedSeats(e, l.Users)
}

func (d *directory) dropCopy(p *peer, id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := p.rooms[id]; e != nil {
		delete(p.rooms, id)
		d.setCopiedSeats(e, nil)
		d.unlist(e)
	}
}

// setCopiedSeats makes them count against Limits.SeatsPerUser. The directory is locked.
func (d *directory) setCopiedSeats(e *entry, users []user) {
	for u := range e.seats {
		addTo(d.byUser, u, -1)
	}
	e.seats = make(map[user]*seat, len(users))
	for _, u := range users {
		e.seats[u] = elsewhere
	}
	for u := range e.seats {
		addTo(d.byUser, u, 1)
	}
}
