package column

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
)

// Keeps reports whether MySQL is sure to leave every value as it is when it gives a column a new definition.
// The values are those of a replica's column with the type held, in which 1.0 and 1.00 differ if it is text.
func Keeps(old, now *Column, held sql.Type) bool {
	switch {
	case old.Nullable && !now.Nullable:
		// Outside strict mode, each NULL becomes a zero.
		return false
	case now.AutoIncrement && !old.AutoIncrement, old.Expression != now.Expression:
		return false
	case integerBits[old.Kind] > 0 && integerBits[now.Kind] > 0:
		return now.signedBits() >= old.signedBits() && (old.Unsigned || !now.Unsigned)
	case !keepsCharacters(old.Charset, now.Charset):
		return false
	case both(old, now, textKinds...), both(old, now, blobKinds...), both(old, now, "char"):
		return now.Length >= old.Length && now.Bytes >= old.Bytes
	case both(old, now, "enum"), both(old, now, "set"):
		return keepsMembers(old.Native, now.Native)
	case both(old, now, "datetime"), both(old, now, "timestamp"), both(old, now, "time"):
		return now.Scale >= old.Scale
	case both(old, now, "decimal"):
		keepsScale := now.Scale == old.Scale || (now.Scale > old.Scale && held == old.Type())
		return keepsScale && now.Length-now.Scale >= old.Length-old.Scale && (old.Unsigned || !now.Unsigned)
	}
	return old.Native == now.Native
}

func both(old, now *Column, kinds ...string) bool {
	return slices.Contains(kinds, old.Kind) && slices.Contains(kinds, now.Kind)
}

func keepsCharacters(old, now string) bool {
	return old == now || (old == "utf8mb3" && now == "utf8mb4")
}

// keepsMembers reports whether the members of an ENUM or a SET have at most been added to at the end.
func keepsMembers(old, now string) bool {
	// information_schema spells some characters as a question mark.
	if strings.Contains(old, "?") {
		return false
	}
	return old == now || strings.HasPrefix(now, strings.TrimSuffix(old, ")")+",")
}
