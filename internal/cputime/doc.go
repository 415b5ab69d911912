// Package cputime tells how much CPU a process has used.
package cputime
