package rooms

import (
	"cmp"
	"container/list"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kagami/kagami/internal/places"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
)

// A directory knows every room and every seat. The lobby, the routers and the rooms share it, so
// no game code runs while it is locked.
type directory struct {
	limits          Limits
	seatsPerAddress int // 0 for no limit
	now             func() time.Time

	mu         sync.Mutex
	rooms      []*Room // by number
	byID       map[string]*Room
	byCode     map[string]*Room
	lastNumber uint64
	alive      int // the rooms, and those that have left the list but are still closing

	byTicket     map[string]*seat
	reservations list.List // of *seat, oldest first
	byUser       map[user]int
	byAddress    map[places.Key]int
}

// An entry is the part of a Room that the directory's lock guards.
type entry struct {
	number  uint64
	info    lobby.Info // its Data is replaced, never changed
	seats   map[user]*seat
	changed bool // since the players were last told
	removed bool
}

func newDirectory(limits Limits, seatsPerAddress int, now func() time.Time) *directory {
	return &directory{
		limits: limits, seatsPerAddress: seatsPerAddress, now: now,
		byID: map[string]*Room{}, byCode: map[string]*Room{},
		byTicket: map[string]*seat{}, byUser: map[user]int{}, byAddress: map[places.Key]int{},
	}
}

// plan counts a room that is about to be made for the visitors, and names it.
func (d *directory) plan(private bool, visitors []*visitor) (id, code string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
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
	d.lastNumber++
	e.number, d.rooms, d.byID[e.info.ID] = d.lastNumber, append(d.rooms, r), r
	if e.info.Code != "" {
		d.byCode[e.info.Code] = r
	}
	return d.issueTickets(r, visitors), true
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
		at := d.indexOf(e.number)
		d.rooms = slices.Delete(d.rooms, at, at+1)
		delete(d.byID, e.info.ID)
		delete(d.byCode, e.info.Code)
	}
}

// indexOf returns the place of the first room whose number is at least that. The directory is locked.
func (d *directory) indexOf(number uint64) int {
	at, _ := slices.BinarySearchFunc(d.rooms, number, func(r *Room, n uint64) int { return cmp.Compare(r.entry.number, n) })
	return at
}

// page lists rooms for the first of the visitors, who leads the others.
func (d *directory) page(filter lobby.Filter, visitors []*visitor) (page lobby.Page) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var last uint64
	for _, r := range d.rooms[d.indexOf(min(filter.After, d.lastNumber)+1):] {
		switch e := &r.entry; {
		case filter.Mine && e.seats[visitors[0].user] == nil, !filter.Mine && e.info.Code != "":
		case filter.Open && !e.isOpenTo(visitors), !e.has(filter.Data):
		case len(page.Rooms) == pageRooms:
			page.Next = last
			return page
		default:
			page.Rooms, last = append(page.Rooms, e.info), e.number
		}
	}
	return page
}

// match returns the oldest public room, numbered after that, which fits the options and the visitors.
func (d *directory) match(o lobby.Options, visitors []*visitor, after uint64) (r *Room, number uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range d.rooms[d.indexOf(after+1):] {
		if e := &r.entry; e.info.Code == "" && (o.Seats == 0 || o.Seats == e.info.Seats) && e.isOpenTo(visitors) && e.has(o.Data) {
			return r, e.number
		}
	}
	return nil, 0
}

// findByID returns nil for a private room, unless the user has a seat in it.
func (d *directory) findByID(id string, u user) *Room {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r := d.byID[id]; r != nil && (r.entry.info.Code == "" || r.entry.seats[u] != nil) {
		return r
	}
	return nil
}

func (d *directory) findByCode(code string) *Room {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.byCode[code]
}

func (e *entry) isOpenTo(visitors []*visitor) bool {
	if e.info.Locked {
		return false
	}
	free := e.info.Seats - len(e.seats)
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
