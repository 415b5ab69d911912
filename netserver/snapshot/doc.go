// Package snapshot saves a server's objects, and restores them in another process.
//
//  1. Tag the plain fields that are to be saved `sync:"save"`. [Unsaved] lists those that are not.
//  2. Make a [Saver] for the server, and call its methods on the server's goroutine.
//  3. Capture with [Saver.World], [Saver.Player] or [Saver.Objects].
//  4. Store the [Snapshot] on another goroutine, with [Snapshot.WriteFile] or as bytes.
//  5. Read it with [ReadFile] or [Parse], and pass it to [Saver.Restore] or [Saver.Load].
package snapshot
