package rooms

import (
	"container/list"
	"crypto/rand"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/places"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
)

// A seat is one user's place in a room. It lasts while it has a ticket or a connection.
// The directory's lock guards it.
type seat struct {
	room     *Room
	user     user
	address  places.Key
	occupied bool // the user has a connection to the room

	// These are set while it has a ticket.
	ticket  string
	holder  *visitor
	expires time.Time
	queued  *list.Element
}

// reserve gives all the visitors a ticket for the room, or none of them. One who has a seat
// there gets a new ticket for it, even if the room is locked or full.
func (d *directory) reserve(r *Room, visitors []*visitor) (tickets []string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	e := &r.entry
	newcomers := slices.DeleteFunc(slices.Clone(visitors), func(v *visitor) bool { return e.seats[v.user] != nil })
	switch free := e.info.Seats - len(e.seats); {
	case e.removed:
		return nil, roomwire.Failf(lobby.ErrNotFound, "the room has closed")
	case e.info.Locked && len(newcomers) > 0:
		return nil, roomwire.Failf(lobby.ErrLocked, "the room takes no more players")
	case len(newcomers) > free:
		return nil, roomwire.Failf(lobby.ErrFull, "the room has %d free seats, and %d are needed", free, len(newcomers))
	}
	if err := d.checkQuotas(newcomers); err != nil {
		return nil, err
	}
	return d.issueTickets(r, visitors), nil
}

// checkQuotas says why the visitors cannot each have one more seat. The directory is locked.
func (d *directory) checkQuotas(visitors []*visitor) error {
	more := map[places.Key]int{}
	for _, v := range visitors {
		if d.byUser[v.user] >= d.limits.SeatsPerUser {
			return roomwire.Failf(lobby.ErrTooManySeats, "a user may have seats in %d rooms at once", d.limits.SeatsPerUser)
		}
		if more[v.address]++; d.seatsPerAddress > 0 && v.address.IsIP() && d.byAddress[v.address]+more[v.address] > d.seatsPerAddress {
			return roomwire.Failf(lobby.ErrTooManySeats, "an address may have %d seats at once", d.seatsPerAddress)
		}
	}
	return nil
}

// issueTickets gives each visitor a ticket, in place of any that it holds. The directory is locked.
func (d *directory) issueTickets(r *Room, visitors []*visitor) (tickets []string) {
	e, expires := &r.entry, d.now().Add(d.limits.SeatTimeout)
	for _, v := range visitors {
		st := e.seats[v.user]
		if st == nil {
			st = &seat{room: r, user: v.user, address: v.address}
			e.seats[v.user] = st
			d.count(st, 1)
		}
		if d.voidTicket(st); v.reserved != nil {
			d.cancel(v.reserved)
		}
		st.ticket, st.holder, st.expires, st.queued = rand.Text(), v, expires, d.reservations.PushBack(st)
		d.byTicket[st.ticket], v.reserved = st, st
		tickets = append(tickets, st.ticket)
	}
	return tickets
}

// take spends a ticket. It returns nil unless that is for a seat in r.
func (d *directory) take(r *Room, ticket string) (st *seat, session any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if st = d.byTicket[ticket]; st == nil || st.room != r {
		return nil, nil
	}
	session, st.occupied = st.holder.session, true
	d.voidTicket(st)
	return st, session
}

// vacate follows the end of a seat's last connection. A ticket keeps the seat reserved, unless the
// player was kicked.
func (d *directory) vacate(st *seat, kicked bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if st.occupied = false; kicked || st.ticket == "" {
		d.cancel(st)
	}
}

// giveBack voids a ticket, if the visitor still holds it. "" stands for any.
func (d *directory) giveBack(v *visitor, ticket string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if v.reserved != nil && (ticket == "" || ticket == v.reserved.ticket) {
		d.cancel(v.reserved)
	}
}

// revoke voids a ticket, whoever holds it.
func (d *directory) revoke(ticket string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if st := d.byTicket[ticket]; st != nil {
		d.cancel(st)
	}
}

func (d *directory) expire() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for now := d.now(); d.reservations.Len() > 0; {
		oldest := d.reservations.Front().Value.(*seat)
		if now.Before(oldest.expires) {
			return
		}
		d.cancel(oldest)
	}
}

// cancel voids a seat's ticket, and frees the seat unless it is occupied. The last seat takes its
// room with it. Here and below, the directory is locked.
func (d *directory) cancel(st *seat) {
	if d.voidTicket(st); st.occupied || st.room.entry.removed {
		return
	}
	if d.free(st); len(st.room.entry.seats) == 0 {
		d.remove(st.room)
	}
}

func (d *directory) voidTicket(st *seat) {
	if st.ticket != "" {
		delete(d.byTicket, st.ticket)
		d.reservations.Remove(st.queued)
		st.holder.reserved = nil
		st.ticket, st.holder, st.queued = "", nil, nil
	}
}

func (d *directory) free(st *seat) {
	d.voidTicket(st)
	delete(st.room.entry.seats, st.user)
	d.count(st, -1)
}

// count follows the addition or removal of a seat.
func (d *directory) count(st *seat, change int) {
	e := &st.room.entry
	e.info.Players = len(e.seats)
	d.ownSeats += change
	d.touch(e)
	addTo(d.byUser, st.user, change)
	addTo(d.byAddress, st.address, change)
}

func addTo[K comparable](counts map[K]int, key K, change int) {
	if counts[key] += change; counts[key] == 0 {
		delete(counts, key)
	}
}
