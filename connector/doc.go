// Package connector brings messages in from Kafka and files as columns, and
// carries changes back out.
//
// Read it in this order:
//
//	check.go         what CREATE verifies
//	chunk.go         what a source yields
//	reader.go        the queue between a source and the sequencer
//	transactions.go  whole upstream transactions, across readers
//	member.go        a table whose events wait for internal/upstream to order them
//	writer.go        delivering a sink's changes exactly once
//	claim.go         whose the other end of a sink is
//	reconcile.go     making that end equal to a sink that has taken it over
//	internal/feed    undecoded messages and positions
//	internal/kafka   topics
//	internal/file    files
//	internal/decode  messages into columns
//	internal/encode  changes into messages and files
package connector
