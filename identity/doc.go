// Package identity defines replicated objects.
//
//  1. Declare a struct that embeds [Identity] and has fields of type [Var], [List], [Map]
//     or [Set], directly or in nested structs. Other fields are yours, and are not sent.
//  2. [Register] it with the schema, on the server and on the client.
//  3. Spawn a pointer to it on the server, and use its setters.
//
// A `sync` tag on a field, or on a nested struct for all that it holds, takes these
// options, separated by commas:
//
//	owner        only the object's owner receives it
//	team         only the owner, and connections whose player is on the object's team
//	client       the owner may write it; on the Identity, the owner may move the object
//	predicted    the step of netclient.Predict may write it
//	interpolate  netclient.InterpolatedField can draw it smoothly
//	save         it is saved but never sent; a plain field takes this too
//	nosave       it is never saved; on the Identity, the object is not
//	name=hp      its name on the wire, which otherwise is the Go name
//	-            it is not synced
//
// An object belongs to the goroutine that ticks its server or client. While it is spawned,
// do not copy or overwrite it or any of its synced fields. One that is not spawned may be copied,
// as a prefab.
package identity
