package parser

// A LockStrength is how FOR UPDATE or one of its kin locks a row. A stronger one is greater, and zero is no lock.
type LockStrength uint8

// The strengths.
const (
	ForKeyShare LockStrength = iota + 1
	ForShare
	ForNoKeyUpdate
	ForUpdate
)

// String returns the clause as it is written.
func (s LockStrength) String() string {
	return [...]string{ForKeyShare: "FOR KEY SHARE", "FOR SHARE", "FOR NO KEY UPDATE", "FOR UPDATE"}[s]
}

// A LockWait says what a query does about a row that it cannot lock at once. Where clauses differ, the greatest counts.
type LockWait uint8

// The choices.
const (
	Wait LockWait = iota
	SkipLocked
	NoWait
)
