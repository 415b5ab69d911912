// Package inspector serves a live view of a server to a browser: a map of its objects, what each
// connection sees and why, its link and its rates, each object's fields, tick time by phase and
// bytes by field.
//
//  1. Mount [New] under any path that ends in a slash, or [NewMulti] for rooms or zones. It needs
//     no http.StripPrefix.
//  2. Serve it where you would serve pprof: on loopback, or behind your own login.
//  3. Open that path while the server ticks.
//
// The inspector has no login, and shows every synced field, owner and team fields too, and
// the clients' addresses. It changes nothing, and does nothing while nobody has it open.
package inspector
