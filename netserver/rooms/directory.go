package rooms

import (
	"cmp"
	"container/list"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kagami/kagami/internal/places"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
)

// A directory knows every room and every seat, and has copies of those of a cluster's other nodes.
// The lobby, the routers and the rooms share it, so no game code runs while it is locked.
type directory struct {
	limits          Limits
	seatsPerAddress int // 0 for no limit
	now             func() time.Time

	mu         sync.Mutex
	rooms      []*entry // by number, and then by id
	byID       map[string]*entry
	byCode     map[string]*entry
	lastNumber uint64
	alive      int // the rooms, and those that have left the list but are still closing
	// unshared holds this node's rooms that have changed since the others were told. It is nil outside a cluster.
	unshared map[*entry]bool
	draining bool
	ownSeats int

	byTicket     map[string]*seat
	reservations list.List // of *seat, oldest first
	byUser       map[user]int
	byAddress    map[places.Key]int
}

// An entry is the part of a Room that the directory's lock guards, or a copy of another node's.
type entry struct {
	room    *Room  // nil in a copy
	node    string // set in a copy
	number  uint64
	played  bool           // a match has started in it
	ending  bool           // it has been played in, and its node is draining: matchmaking passes it over
	info    lobby.Info     // its Data is replaced, never changed
	seats   map[user]*seat // in a copy, all are elsewhere
	changed bool           // since the players were last told
	removed bool
}

func newDirectory(limits Limits, seatsPerAddress int, now func() time.Time) *directory {
	return &directory{
		limits: limits, seatsPerAddress: seatsPerAddress, now: now,
		byID: map[string]*entry{}, byCode: map[string]*entry{},
		byTicket: map[string]*seat{}, byUser: map[user]int{}, byAddress: map[places.Key]int{},
	}
}

// plan counts a room that is about to be made for the visitors, and names it.
func (d *directory) plan(private bool, visitors []*visitor) (id, code string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.draining {
		return "", "", roomwire.Failf(lobby.ErrUnavailable, "the node is draining, and takes no new rooms")
	}
	if d.alive >= d.limits.Rooms {
		return "", "", roomwire.Failf(lobby.ErrTooManyRooms, "the server has %d rooms", d.alive)
	}
	if err := d.checkQuotas(visitors); err != nil {
		return "", "", err
	}
	d.alive++
	if private {
		code = unusedCode(d.byCode, codeLength)
	}
	return unusedCode(d.byID, idLength), code, nil
}

// forget undoes plan, once the room has closed.
func (d *directory) forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.alive--
}

// add lists a planned room, with seats for the visitors. It fails if the room has been closed.
func (d *directory) add(r *Room, visitors []*visitor) (tickets []string, ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	e := &r.entry
	if e.removed {
		return nil, false
	}
	if e.number = d.lastNumber + 1; d.unshared != nil { // nodes order their rooms by the clock
		e.number = max(e.number, uint64(max(0, d.now().UnixMicro())))
	}
	d.list(e)
	return d.issueTickets(r, visitors), true
}

// list adds an entry that has its number. Here and in the next two, the directory is locked.
func (d *directory) list(e *entry) {
	at, _ := slices.BinarySearchFunc(d.rooms, e, compareEntries)
	d.rooms, d.byID[e.info.ID], d.lastNumber = slices.Insert(d.rooms, at, e), e, max(d.lastNumber, e.number)
	if e.info.Code != "" {
		d.byCode[e.info.Code] = e
	}
}

func (d *directory) unlist(e *entry) {
	at, _ := slices.BinarySearchFunc(d.rooms, e, compareEntries)
	d.rooms = slices.Delete(d.rooms, at, at+1)
	if delete(d.byID, e.info.ID); d.byCode[e.info.Code] == e {
		delete(d.byCode, e.info.Code)
	}
}

// touch follows each change to a room of this node.
func (d *directory) touch(e *entry) {
	e.changed, e.played = true, e.played || e.info.Started
	if e.ending = e.played && d.draining; d.unshared != nil && e.number != 0 {
		d.unshared[e] = true
	}
}

func compareEntries(a, b *entry) int {
	return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.info.ID, b.info.ID))
}

// remove takes a room off the list, and frees its seats. The room closes itself in its next tick.
// The directory is locked.
func (d *directory) remove(r *Room) {
	e := &r.entry
	if e.removed {
		return
	}
	e.removed = true
	for _, st := range e.seats {
		d.free(st)
	}
	if e.number != 0 {
		d.touch(e)
		d.unlist(e)
	}
}

// indexOf returns the place of the first room whose number is at least that. The directory is locked.
func (d *directory) indexOf(number uint64) int {
	at, _ := slices.BinarySearchFunc(d.rooms, number, func(e *entry, n uint64) int { return cmp.Compare(e.number, n) })
	return at
}

// page lists rooms for the first of the visitors, who leads the others.
func (d *directory) page(filter lobby.Filter, visitors []*visitor) (page lobby.Page) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var last uint64
	for _, e := range d.rooms[d.indexOf(min(filter.After, d.lastNumber)+1):] {
		switch {
		case filter.Mine && e.seats[visitors[0].user] == nil, !filter.Mine && e.info.Code != "":
		case filter.Open && !e.isOpenTo(visitors, 0), !e.has(filter.Data):
		case len(page.Rooms) >= pageRooms && e.number != last: // two nodes may give out one number
			page.Next = last
			return page
		default:
			page.Rooms, last = append(page.Rooms, e.info), e.number
		}
	}
	return page
}

// A candidate is a room as it was at one moment.
type candidate struct {
	room *Room  // nil if it is on another node
	node string // that one
	info lobby.Info
}

// matches yields the public rooms that fit the options and the visitors, oldest first. promised
// counts the seats that are spoken for, by the room's id. The directory is not locked during a yield.
func (d *directory) matches(o lobby.Options, visitors []*visitor, promised map[string]int) iter.Seq[*candidate] {
	last := new(entry)
	next := func() *candidate {
		d.mu.Lock()
		defer d.mu.Unlock()
		at, _ := slices.BinarySearchFunc(d.rooms, last, compareEntries)
		for _, e := range d.rooms[at:] {
			fits := e.info.Code == "" && !e.ending && (o.Seats == 0 || o.Seats == e.info.Seats) && e.has(o.Data)
			if fits && e != last && e.isOpenTo(visitors, promised[e.info.ID]) {
				last = e
				return e.candidate()
			}
		}
		return nil
	}
	return func(yield func(*candidate) bool) {
		for c := next(); c != nil && yield(c); {
			c = next()
		}
	}
}

// findByID returns nil for a private room, unless the user has a seat in it.
func (d *directory) findByID(id string, u user) *candidate {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := d.byID[id]; e != nil && (e.info.Code == "" || e.seats[u] != nil) {
		return e.candidate()
	}
	return nil
}

func (d *directory) findByCode(code string) *candidate {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := d.byCode[code]; e != nil {
		return e.candidate()
	}
	return nil
}

func (e *entry) candidate() *candidate { return &candidate{e.room, e.node, e.info} }

func (e *entry) isOpenTo(visitors []*visitor, promised int) bool {
	if e.info.Locked {
		return false
	}
	free := e.info.Seats - len(e.seats) - promised
	for _, v := range visitors {
		if e.seats[v.user] == nil {
			if free--; free < 0 {
				return false
			}
		}
	}
	return true
}

func (e *entry) has(data map[string]string) bool {
	for key, want := range data {
		if got, ok := e.info.Data[key]; !ok || got != want {
			return false
		}
	}
	return true
}

// describe returns an Info that the game may keep and change.
func (e *entry) describe() lobby.Info {
	info := e.info
	info.Data = maps.Clone(info.Data)
	return info
}
