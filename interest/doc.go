// Package interest decides who sees what.
//
// Pick a strategy, or combine several, and put it in netserver.Config.Interest:
//
//	interest.All(interest.Scene(), interest.SpatialHash(50))
//
// A strategy speaks of objects only: a connection sees what any of its viewpoints sees.
// Ownership, an object's identity.Visibility and pins come before the strategy.
// A bad argument to a constructor is reported by netserver.New.
//
// To write your own, implement [Manager], whose one method is the definition. The other
// interfaces are optional, faster routes to the same answer; package interesttest checks
// that they agree with it.
package interest
