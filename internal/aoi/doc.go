// Package aoi (area of interest) works out who sees what. In each tick it tells each observer
// which objects have entered its sight, which have left, and which it has kept. It knows no wire
// bytes. An object is known by its handle, a small number that is reused after a despawn.
//
// # The idea
//
// Testing every observer against every object is too slow. So objects that the interest manager
// cannot tell apart by their keys are put in one group: with a grid, a group is a cell. A player
// subscribes to the nine groups around it. When a monster walks into the next cell, it moves from
// one group to another. It leaves the sight of the first group's subscribers, and enters that of
// the second's. Those who subscribe to both keep it. Nothing is stored for a pair.
//
// Some managers need more than keys, such as a distance or a game's own predicate. For those,
// a group is cut into pages of up to 64 objects, and an observer has a page mask for each page
// near it, with a bit for each object that it sees there. A tick tests the objects whose answer
// may have changed. Comparing the old bits with the new gives what entered and left. An object
// that is owned, pinned, or linked by a tracker is a single bit in such a mask.
//
// # Terms
//
//   - An observer holds objects. It is a connection, a watcher, or a team's shared vision.
//   - A viewer is an object that an observer looks through: one of its viewpoints.
//   - A plan is the manager, with All and Any multiplied out into clauses. Any one clause grants
//     sight. A clause is a list of leaves, plain managers that must all agree.
//   - An audience is an object's visibility, with its team if that is TeamOnly. A group has one.
//   - A signature is all the keys of an object, or all that a viewer watches.
//   - A bucket lists the groups that a clause files under one combination of keys.
//   - An interest query is one observer looking through one viewer by one clause. It follows
//     the buckets that the viewer watches.
//   - A candidate set is the objects of one page that one interest query may see.
//   - A safe distance is how far an object can move before its keys must be read again.
//
// # A tick
//
// The caller adds and removes objects, observers and viewpoints, calls [World.Settle], reads the
// results, and calls [Index.Commit]. No change shows in what observers hold before Settle, which:
//
//  1. reads the keys of the changed objects, and moves them between groups (read.go, group.go);
//  2. points each changed viewer's queries at their buckets (viewpoint.go);
//  3. takes the trackers' links (tracker.go);
//  4. scans each observer for what entered and left, by group (events.go) and by mask (scan.go).
//
// Steps 1 and 4 may use several workers. An object has one place before a tick and one after, so
// an observer loses it at most once and gains it at most once. If it does both, it keeps it.
//
// Queries in the middle of a tick have indexes of their own (query.go, grid.go), and so does a
// SharedVision (vision.go). panics.go says what happens when a manager panics.
package aoi
