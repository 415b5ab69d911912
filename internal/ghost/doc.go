// Package ghost shows each zone of a world the objects that its neighbours run near its borders.
// It does no I/O and has no goroutine: all of it is called on the server's goroutine.
//
// A zone subscribes to each neighbour, which from then on sends it a stream of frames: a feed to
// the neighbour, and a source here. The objects in those frames are spawned here as ghosts.
//
// The server calls, in each tick:
//
//  1. [Border.BeginTick] before its inputs, which moves the ghosts and runs the calls that have come;
//  2. [Border.EndUpdate] after the game's update, which forwards calls and removes ghosts;
//  3. [Border.SendFrames] once the tick's changes are encoded.
//
// A ghost follows at most one source, the last that spawned it. When its zone hands it over, the
// ghost is unclaimed: it stands still until another source spawns it, or it is promoted. If a source
// holds an object whose ghost does not follow it, that is usually old news which the next frames
// will end. If they do not, the source is asked to start again.
package ghost
