package aoi

import "github.com/kagami/kagami/identity"

// Replace gives a handle to another struct, which must be among the touched ones of the next Settle.
// Observers keep it, and so do pins and viewpoints. To a stateful manager it is a new object.
func (w *World) Replace(h int32, id *identity.Identity) {
	old := w.items[h].id
	if w.replace(h, id); w.queryIndex != nil {
		w.queryIndex.replace(h, id)
	}
	w.forget(h, old)
}

func (ix *Index) replace(h int32, id *identity.Identity) {
	for _, v := range ix.visions {
		v.inner.replace(h, id)
	}
	it := &ix.items[h]
	if v := it.viewer; v != nil {
		for _, view := range v.views {
			ix.dropTrackedLinks(view)
		}
		ix.untrack(v)
		if v.id = id; !v.fresh {
			v.fresh, ix.freshViewers = true, append(ix.freshViewers, v)
		}
	}
	if it.id = id; it.page == nil || len(ix.trackers) == 0 {
		return
	}
	for _, m := range it.page.masks { // the trackers report the links to it afresh
		for i := range m.sets {
			if m.sets[i].query.viewer != nil {
				m.unlink(&m.sets[i], 1<<it.slot)
			}
		}
	}
}
