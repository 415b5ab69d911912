// Package parents tests attached objects through the public API, on a server and its clients.
package parents
