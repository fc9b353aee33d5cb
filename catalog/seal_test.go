package catalog

import (
	"reflect"
	"strings"
	"testing"
)

func keyring(t *testing.T, key string, others ...string) *Keyring {
	t.Helper()
	k, err := NewKeyring(func(option, _ string) bool { return option == "password" }, key, others...)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

// withSecretsEverywhere returns a catalog that has the word "hush" in each place that can hold a secret.
func withSecretsEverywhere() *Catalog {
	options := func() map[string]string { return map[string]string{"connector": "kafka", "password": "hush"} }
	connector := &Connector{Options: options(), EncodeOptions: options(), References: References{Secrets: map[string]ID{"password": 1}}}
	c := New()
	c.Put(&Object{ID: 1, Kind: Secret, Name: "x", Secret: "hush"})
	c.Put(&Object{ID: 2, Kind: Connection, Name: "x", Connection: &ConnectionOptions{Options: options()}})
	c.Put(&Object{ID: 3, Kind: Source, Name: "x", Connector: connector})
	c.PutJob(&Job{Name: "j", Topic: options(), Starts: []JobStart{{Topic: options()}}, Statements: []string{"a hush"}, Secrets: []string{"hush"}})
	c.Leftovers = []*Leftover{{Name: "gone", Connector: connector.Detached()}}
	return c
}

// storedAndRead returns a catalog as it is after it has been stored with one keyring and read with another.
func storedAndRead(t *testing.T, c *Catalog, writer, reader *Keyring) *Catalog {
	t.Helper()
	data, err := c.Encode(writer)
	if err != nil || strings.Contains(string(data), "hush") {
		t.Fatalf("stored %s, %v", data, err)
	}
	read, err := Decode(data, reader)
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func TestSecretsAreStoredSealed(t *testing.T) {
	c, keys := withSecretsEverywhere(), keyring(t, "key")
	read := storedAndRead(t, c, keys, keyring(t, "newer", "key"))
	if want := withSecretsEverywhere(); !reflect.DeepEqual(read.stored, want.stored) || !reflect.DeepEqual(c.stored, want.stored) {
		t.Errorf("stored %+v and read %+v", c, read)
	}
}

func TestLockedSecretsAreStoredAgainAsTheyWere(t *testing.T) {
	right, wrong := keyring(t, "right"), keyring(t, "wrong")
	locked := storedAndRead(t, withSecretsEverywhere(), right, wrong)
	if source := locked.Find("", "x").Connector; source.Name() != "kafka" || !IsLocked(source.Options["password"]) {
		t.Fatalf("the wrong key gave %+v", source)
	}
	if read := storedAndRead(t, locked, wrong, right); !reflect.DeepEqual(read.stored, withSecretsEverywhere().stored) {
		t.Errorf("the right key then gave %+v", read)
	}
}

// Data folders and backups hold values in this form, so it must open for ever.
func TestAStoredValueStillOpens(t *testing.T) {
	if got := keyring(t, "key").open("\x00sealed:81C2+pYSECKR3E23gyDvFwaeCEffN1Kfy5vRVin62h8="); got != "hush" {
		t.Errorf("got %q", got)
	}
}
