package function

import "github.com/weirdb/weir/sql"

// An AdvisoryKey is one bigint or two integers. The two kinds of key never meet.
type AdvisoryKey struct {
	Number int64
	Pair   bool
}

// An AdvisoryLock is a key, and the way in which it is held.
type AdvisoryLock struct {
	Key    AdvisoryKey
	Shared bool
	// Transaction says that the lock ends with the transaction, and not with the session.
	Transaction bool
}

// AdvisoryLocks is the part of a Session that holds advisory locks.
type AdvisoryLocks interface {
	// Lock takes a lock. Unless wait is set, it reports false if another session is in the way.
	Lock(l AdvisoryLock, wait bool) (bool, error)
	// Unlock undoes one taking of a lock, and reports whether there was one.
	Unlock(AdvisoryLock) bool
	// UnlockAll gives up all the locks but those of the transaction.
	UnlockAll()
}

func init() {
	const section = "Advisory locks"
	for _, keys := range []string{"(int8)", "(int4, int4)"} {
		for mode, shared := range map[string]bool{"": false, "_shared": true} {
			for scope, transaction := range map[string]bool{"": false, "xact_": true} {
				name, way := "advisory_"+scope+"lock"+mode+keys, AdvisoryLock{Shared: shared, Transaction: transaction}
				register(section,
					def("pg_"+name+" void", onAdvisoryKey(way, awaitLock)).volatile(),
					def("pg_try_"+name+" bool", onAdvisoryKey(way, tryLock)).volatile(),
				)
			}
			register(section, def("pg_advisory_unlock"+mode+keys+" bool", onAdvisoryKey(AdvisoryLock{Shared: shared}, unlock)).volatile())
		}
	}
	register(section, def("pg_advisory_unlock_all() void", fromAdvisoryLocks(unlockAll)).volatile())
}

func fromAdvisoryLocks[R datum](f func(AdvisoryLocks, []sql.Value) (R, error)) kernel {
	return fromSession(func(s Session, args []sql.Value) (r R, _ error) {
		locks, ok := s.(AdvisoryLocks)
		if !ok {
			return r, errNoSession
		}
		return f(locks, args)
	})
}

// onAdvisoryKey calls f with the lock that has the arguments as its key, and is held in the given way.
func onAdvisoryKey[R datum](way AdvisoryLock, f func(AdvisoryLocks, AdvisoryLock) (R, error)) kernel {
	return fromAdvisoryLocks(func(locks AdvisoryLocks, args []sql.Value) (R, error) {
		l := way
		l.Key = AdvisoryKey{Number: args[0].Word}
		if len(args) == 2 {
			l.Key = AdvisoryKey{Number: args[0].Word<<32 | int64(uint32(args[1].Word)), Pair: true}
		}
		return f(locks, l)
	})
}

func awaitLock(locks AdvisoryLocks, l AdvisoryLock) ([]byte, error) {
	_, err := locks.Lock(l, true)
	return nil, err
}

func tryLock(locks AdvisoryLocks, l AdvisoryLock) (bool, error) { return locks.Lock(l, false) }

func unlock(locks AdvisoryLocks, l AdvisoryLock) (bool, error) { return locks.Unlock(l), nil }

func unlockAll(locks AdvisoryLocks, _ []sql.Value) ([]byte, error) {
	locks.UnlockAll()
	return nil, nil
}
