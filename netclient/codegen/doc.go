// Package codegen writes a game's schema for clients in other languages: as TypeScript, as C#,
// or as JSON for a generator of your own.
//
// Most games need only its command. Put one line in the package that makes the schema, and run
// go generate:
//
//	//go:generate go run github.com/kagami/kagami/netclient/codegen/kagamigen -ts ../web/game.ts
//
// The same schema always gives the same bytes, whatever the order of registration. Describing a
// schema freezes it, as starting a server does.
package codegen
