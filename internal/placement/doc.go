// Package placement decides which group a member belongs to, which nodes it
// may take, and why not. It is pure: it reads no clock and calls no server.
//
// Compute turns one policy's facts into an immutable Plan, and Plan.Options
// answers for one member.
package placement
