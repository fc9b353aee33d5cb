package function

import "crypto/sha256"

// Fingerprint hashes the stored form of a value that is no word. Plans take two values with one fingerprint to be the same.
const Fingerprint = "fingerprint of(any)"

func init() {
	register("", def(Fingerprint+" bytea", appendAlways(func(dst, value []byte) []byte {
		sum := sha256.Sum256(value)
		return append(dst, sum[:]...)
	})))
}
