// Package typescript tests the TypeScript client against Go: the conformance suite, the manual's code
// on the packed package, and its speed. The tests skip until npm ci has run in netclient/typescript,
// unless KAGAMI_TYPESCRIPT is set.
package typescript
