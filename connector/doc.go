// Package connector brings messages in from other systems as columns, and carries changes back out.
// It names no driver. Package builtin registers those that come with Weir, and docs/drivers.md says how to add one.
//
//	bytes -> driver -> format -> envelope -> Reader -> engine -> Writer -> format -> driver -> bytes
//
// Read it in this order:
//
//	driver.go        what a driver declares; registry.go keeps the drivers, and traits.go is what the engine asks of them
//	secret.go        which options are secrets; connection.go says which can come from a connection
//	check.go         what CREATE verifies, by source.go and sink.go
//	internal/feed    what a driver delivers: blocks of messages or rows, and positions
//	chunk.go         what a source yields
//	reader.go        a running source; decoding.go has its workers, and queue.go its backpressure
//	folders.go       decoding the files beneath partition folders; whole.go decodes late rows again
//	transactions.go  Debezium's transactions, whole across readers
//	member.go        a table whose events wait for internal/upstream to order them
//	changelog.go     the changes of a view that a Flink job computes
//	destination.go   what a sink's other end must do
//	writer.go        delivering a sink's changes exactly once
//	claim.go         whose the other end of a sink is
//	reconcile.go     making that end equal to a sink that has taken it over
//
// The folders beneath are:
//
//	kafka, file, blackhole  the drivers
//	format                  ENCODE: values in bytes, read through internal/decode and written through internal/encode
//	envelope                FORMAT: what a message does to a row
//	drivertest              the suite that every driver passes
//	flink                   the client of a Flink cluster
package connector
