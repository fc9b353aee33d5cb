package decode

import "strings"

// ReportedLetter returns the dead letter of a message that a Flink job could not decode.
func ReportedLetter(offset int64, message []byte, cause string) DeadLetter {
	cause = strings.ReplaceAll(cause[:min(len(cause), maxErrorBytes)], "\x00", `\0`)
	return DeadLetter{Offset: offset, Payload: message[:min(len(message), MaxPayload)], Error: strings.ToValidUTF8(cause, "\ufffd")}
}

// Closeness is zero if a column does not take a field with the given name. Of those that it takes, the closest wins.
func Closeness(column, name string) int {
	switch {
	case column == name:
		return int(exactMatch)
	case strings.EqualFold(column, name):
		return int(foldedMatch)
	case looseMember(column) == looseMember(name):
		return int(looseMatch)
	default:
		return int(noMatch)
	}
}
