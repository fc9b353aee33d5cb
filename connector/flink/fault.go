package flink

import (
	"regexp"
	"strings"
)

// A FaultKind classes a job's error by what a restart of the job can do about it.
type FaultKind int

// The kinds of error.
const (
	// Outage is the loss of a machine, a broker or the like. The job goes on when that is back.
	Outage FaultKind = iota
	// BadRow is a message or an expression that fails each time that the job reaches it.
	BadRow
	// InputGone says that a topic no longer has the messages that the job must read next.
	InputGone
	// StartExpired says that Kafka has forgotten the offset at which a partition is to be begun: see CommitStarts.
	StartExpired
)

var (
	inputGone = regexp.MustCompile(`OffsetOutOfRangeException|LogTruncationException`)
	oversized = regexp.MustCompile(`RecordTooLargeException|StackOverflowError`)
	badRow    = regexp.MustCompile(`ArithmeticException|NumberFormatException|DateTimeException|JsonParseException|Failed to deserialize`)
	// An error of any operator that is chained to a source is wrapped as one of deserializing, also the sink's.
	outage = regexp.MustCompile(`java\.net\.|kafka\.common\.|RestClientException|flink\.runtime\.|Interrupted`)
)

// faultKind classes one of Java's stack traces.
func faultKind(trace string) FaultKind {
	switch {
	case ownFailure.MatchString(trace), oversized.MatchString(trace):
		return BadRow
	case inputGone.MatchString(trace):
		return InputGone
	case strings.Contains(trace, "NoOffsetForPartitionException"):
		return StartExpired
	case badRow.MatchString(trace) && !outage.MatchString(rootCause(trace)):
		return BadRow
	default:
		return Outage
	}
}
