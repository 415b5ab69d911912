// Package aoi is the observer index: it works out, tick by tick, which objects each
// observer gains, keeps and loses. Objects are known by their dense handles.
//
// A manager is compiled into clauses, of which any one grants sight; a clause is a list of
// leaves that must all agree. Objects whose keys are all equal form a group, cut into pages
// of 64. A bucket holds the groups that one clause files under one tuple of keys. An interest query
// is an observer looking through one viewer by one clause, and follows that viewer's buckets.
//
// If the keys say everything, the query subscribes its observer to whole groups, and nothing
// is held for each pair. Otherwise the observer has a page mask for each page, whose bit mask is
// what it sees there. Ownership, pins and a tracker's links are single bits in page masks.
//
// An object has one place before a tick and one after, so an observer loses it at most once
// and gains it at most once; one that it both loses and gains is simply kept.
//
// A tick is: any changes, Settle, reading, and Commit.
// Changes do not show in what observers hold before the next Settle.
package aoi
