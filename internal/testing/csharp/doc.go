// Package csharp runs the C# client through the conformance suite. Its folders are the servers that
// the client's own tests start.
package csharp
