package replication

import (
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// privateState is what only some of an object's observers get, or only some objects need.
type privateState struct {
	sentOwner uint64          // as of the last frame
	writes    []writeSequence // by slot, if an owner may write any
	space     *ownerSpace     // nil if its owner has it in the world's
	records   state.Private   // this tick's
	updated   bool            // it is in Replicator.updated

	// Once the object is despawned:
	finalDelta    []byte       // its last shared record
	finalReleased []byte       // the same in the released profile
	finalSpawn    []byte       // its last state, if some peer may lack the object and yet get its calls
	restriction   *restriction // if its visibility hid it from some
	lastObservers []*Peer      // those who held it, if it has calls
}

// A restriction is who, beside its owner, might still see an object as it was despawned.
type restriction struct {
	visibility state.Visibility
	team       identity.Team
	pinned     map[*aoi.Observer]bool
}

func (r *Replicator) restrictionOf(e *state.Entity) *restriction {
	if e.Visibility == state.Default || e.Visibility == state.ForceShown {
		return nil
	}
	only := &restriction{visibility: e.Visibility}
	if e.Visibility == state.TeamOnly {
		only.team = identity.Team(e.Team)
	}
	if e.Visibility != state.ForceHidden {
		only.pinned = map[*aoi.Observer]bool{}
		r.interest.Pins(e.Handle, func(o *aoi.Observer) { only.pinned[o] = true })
	}
	return only
}

func (only *restriction) admits(o *aoi.Observer) bool {
	return only == nil || only.pinned[o] || only.team != identity.NoTeam && only.team == o.Team()
}

// teamState is an object's team now, and as of the last frame.
type teamState struct{ now, sent int32 }

func (r *Replicator) privateOf(h int32) *privateState {
	if r.private[h] == nil {
		r.private[h] = new(privateState)
	}
	return r.private[h]
}

// updatePrivate returns an object's private state, for the caller to change.
func (r *Replicator) updatePrivate(h int32) *privateState {
	private := r.privateOf(h)
	if !private.updated {
		private.updated, r.updated = true, append(r.updated, h)
	}
	return private
}

// getsFinalDelta reports whether p, if it held a despawned object, gets its last changes and calls.
func (r *Replicator) getsFinalDelta(p *Peer, h int32) bool {
	private := r.private[h]
	return private == nil || private.restriction.admits(&p.Observer) || r.objects.Entries[h].Owner == p.id
}

// OwnerChanged follows the table's SetOwner.
func (r *Replicator) OwnerChanged(h int32) {
	if r.privateOf(h).space = nil; r.families.node(h) != nil {
		r.families.tell(h, newsOwner)
	}
	if private, entry := r.updatePrivate(h), &r.objects.Entries[h]; entry.Owner != 0 {
		private.correctAll(entry.Type)
	}
}

// routePrivateUpdates tells each peer which of its objects may have something for it beside the
// shared record: a change of access, private records, or corrections.
func (r *Replicator) routePrivateUpdates() {
	for _, h := range r.updated {
		entry, private := &r.objects.Entries[h], r.private[h]
		add := func(p *Peer) { p.updates, p.dirty = append(p.updates, h), true }
		addOwner := func(id uint64) {
			if p := r.peerByID[id]; p != nil && r.interest.Holds(&p.Observer, h) {
				add(p)
			}
		}
		switch {
		case entry.Gone:
		case len(private.records.Team) > 0 || r.teamFields && r.teams[h].now != r.teams[h].sent:
			r.EachObserver(h, add)
		default:
			if addOwner(entry.Owner); private.sentOwner != entry.Owner {
				addOwner(private.sentOwner)
			}
		}
	}
}

func (r *Replicator) endPrivateUpdates() {
	for _, h := range r.updated {
		private := r.private[h]
		private.sentOwner, private.records, private.updated = r.objects.Entries[h].Owner, state.Private{}, false
		if r.teamFields {
			r.teams[h].sent = r.teams[h].now
		}
	}
	r.updated = r.updated[:0]
	for _, h := range r.objects.Gone() {
		if r.teamFields {
			r.teams[h] = teamState{}
		}
		r.private[h] = nil
	}
}

// followTeam puts p on the team of its player.
func (r *Replicator) followTeam(p *Peer) {
	if p.sentTeam, p.team = p.team, 0; p.player != objects.None {
		p.team = r.objects.Entities[p.player].Team
	}
	p.dirty = p.dirty || p.team != p.sentTeam
}

// access returns the private audiences of an object that p was in as of the last frame, and is in now.
func (r *Replicator) access(p *Peer, h int32) (before, now wire.Access) {
	const all = wire.AccessOwner | wire.AccessTeam
	entry := &r.objects.Entries[h]
	if entry.Type.Audiences&wire.AccessTeam != 0 {
		team := r.teams[h]
		if team.sent != 0 && team.sent == p.sentTeam {
			before = wire.AccessTeam
		}
		if team.now != 0 && team.now == p.team {
			now = wire.AccessTeam
		}
	}
	if private := r.private[h]; private != nil && private.sentOwner == p.id {
		before = all
	}
	if entry.Owner == p.id {
		now = all
	}
	return before, now
}

// addPrivate adds the private side of one object to p's frame. entered says that the frame
// spawns the object.
func (a *Assembler) addPrivate(p *Peer, h int32, entered bool) {
	entry, private := &a.r.objects.Entries[h], a.r.private[h]
	before, now := a.r.access(p, h)
	if entered {
		before = 0
	}
	if before != now && !entry.Gone {
		a.sections.Access(entry.ID, now)
	}
	for _, audience := range [...]wire.Access{wire.AccessOwner, wire.AccessTeam} {
		switch {
		case now&audience&entry.Type.Audiences == 0:
		case before&audience == 0 && !entry.Gone:
			a.addPrivateRecord(p, h, a.encoder.SentPrivate(a.r.objects.Entities[h], audience))
		case before&audience == 0 || private == nil:
		case audience == wire.AccessOwner:
			a.addPrivateRecord(p, h, private.records.Owner)
		default:
			a.addPrivateRecord(p, h, private.records.Team)
		}
	}
	if now&wire.AccessOwner != 0 && !entry.Gone {
		if entered && !p.absence.holds(entry.ID) {
			private.correctAll(entry.Type)
			private.space = nil
		}
		a.addCorrections(entry.ID, private)
	}
}

// addPrivateUpdates adds the private side of the objects that p held before and still holds.
func (a *Assembler) addPrivateUpdates(p *Peer) {
	updates := p.updates
	if p.team != p.sentTeam {
		a.held = p.Observer.AppendHeld(a.held[:0])
		updates = a.held
	}
	if len(updates) == 0 {
		return
	}
	a.markEntered(p)
	for _, h := range updates {
		if !a.entered.Has(h) && !a.isUnsent(h) {
			a.addPrivate(p, h, false)
		}
	}
}

func (a *Assembler) markEntered(p *Peer) {
	a.entered.Reset(len(a.r.objects.Entries))
	for _, h := range p.Observer.Entered() {
		a.entered.Add(h)
	}
}
