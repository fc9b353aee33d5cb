package catalog

import (
	"encoding/json"
	"testing"
)

// The right-hand sides are what libpq hashes.
func TestSASLPrep(t *testing.T) {
	for password, want := range map[string]string{
		"plain\ttext": "plain\ttext", "nº1": "no1", "café™": "caféTM", "cafe\u0301": "café", "ﬁ\u00a0Ⅸ": "fi IX",
		"a\u200bb": "a b", "a\u00adb\u1806": "ab",
		// These fail a check, and are left as they are.
		"\u00ad": "\u00ad", "º\t": "º\t", "º😀": "º😀", "º\u0340": "º\u0340", "אº": "אº", "º\xff": "º\xff",
	} {
		if got := saslPrep(password); got != want {
			t.Errorf("%+q: got %+q, want %+q", password, got, want)
		}
	}
}

func TestAVerifierOfFormat1StillAccepts(t *testing.T) {
	// Format 1 stored one pair of keys, for the password in NFC. This is "cafe\u0301™".
	const stored = `{
		"salt": "MDEyMzQ1Njc4OWFiY2RlZg==",
		"iterations": 4096,
		"storedKey": "AfBIRs+tnJtftFXHgvWlFBDfq4G3vl3ODbfU77ShVpU=",
		"serverKey": "cXW+2icngONAQ6SvZxdz1UzjQ5VUAThG+Zi22b/0LrY="
	}`
	var v Verifier
	if err := json.Unmarshal([]byte(stored), &v); err != nil {
		t.Fatal(err)
	}
	for password, want := range map[string]bool{"cafe\u0301™": true, "café™": true, "cafe™": false, "": false} {
		if got := v.Accepts(password); got != want {
			t.Errorf("%+q: got %t, want %t", password, got, want)
		}
	}
}
